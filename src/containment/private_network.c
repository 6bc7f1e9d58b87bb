#include "containment/private_network.h"

#include "containment/user_namespace.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static bool gain_rights(void) {
    int namespace = user_namespace_make();
    if (namespace < 0)
        return true;
    bool ok = setns(namespace, CLONE_NEWUSER) == 0;
    close(namespace);
    return ok;
}

static bool raise_loopback(void) {
    struct ifreq device = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (control < 0)
        return false;
    bool ok = ioctl(control, SIOCSIFFLAGS, &device) == 0;
    close(control);
    return ok;
}

/* The setting is the new network's own. Without it, only ports from 1024 on work for a user. */
static void open_low_ports(void) {
    int setting = open("/proc/sys/net/ipv4/ip_unprivileged_port_start", O_WRONLY | O_CLOEXEC);
    if (setting < 0)
        return;
    (void)!write(setting, "0", 1);
    close(setting);
}

bool private_network_unshare(void) {
    if (unshare(CLONE_NEWNET) != 0 || !raise_loopback())
        return false;
    open_low_ports();
    return true;
}

bool private_network_enter(Error *error) {
    return (gain_rights() && private_network_unshare()) ||
           error_system(error, "cannot make a private network");
}
