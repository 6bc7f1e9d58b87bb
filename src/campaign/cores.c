#include "campaign/cores.h"

#include "base/file.h"
#include "base/text.h"

#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A core has seats, which campaigns take from the first up. With none left, a worker floats. */
#define SEATS 16U

static cpu_set_t allowed_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    return allowed;
}

/* The file says "QUOTA PERIOD", or "max PERIOD" for no limit, which gives 0. */
static unsigned long quota_in_cores(void) {
    Buffer content = {0};
    Error ignored;
    file_read("/sys/fs/cgroup/cpu.max", 64, &content, &ignored);
    char *text = text_take(&content), *rest = NULL;
    unsigned long quota = strtoul(text, &rest, 10), period = strtoul(rest, NULL, 10);
    free(text);
    return period ? (quota + period - 1) / period : 0;
}

unsigned cores_usable(void) {
    cpu_set_t allowed = allowed_cores();
    unsigned long count = (unsigned long)MAX(CPU_COUNT(&allowed), 1), quota = quota_in_cores();
    return (unsigned)(quota ? MIN(count, quota) : count);
}

/* A seat is the name of an abstract socket, on which nothing listens: it needs no file and no
 * permission, and the kernel frees it however its holder ends. */
static int take_seat(int core, unsigned seat) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "mirage-core-%d-%u",
                          core, seat);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || bind(claim, (const struct sockaddr *)&address, size) == 0)
        return claim;
    close(claim);
    return -1;
}

void cores_claim(Core *cores, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        cores[i] = (Core){NO_CORE, -1};
    cpu_set_t left = allowed_cores();
    if ((unsigned)CPU_COUNT(&left) < count)
        return;
    unsigned chosen = 0;
    for (unsigned seat = 0; seat < SEATS; seat++) {
        for (int core = 0; core < CPU_SETSIZE && chosen < count; core++) {
            int claim = CPU_ISSET(core, &left) ? take_seat(core, seat) : -1;
            if (claim >= 0) {
                cores[chosen++] = (Core){core, claim};
                CPU_CLR(core, &left);
            }
        }
    }
}

void core_enter(const Core *core) {
    if (core->number == NO_CORE)
        return;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core->number, &only);
    sched_setaffinity(0, sizeof only, &only); /* a refusal costs only speed */
}

void core_release(const Core *core) {
    if (core->claim >= 0)
        close(core->claim);
}
