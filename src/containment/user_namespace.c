#include "containment/user_namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOLDER_STACK 16384

static bool may_mount(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & 1U << CAP_SYS_ADMIN;
}

/* Lives in the namespace until it is killed. It shares the fuzzer's memory, and changes none. */
__attribute__((no_sanitize("address"))) static int hold(void *parent) {
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (syscall(SYS_getppid) == *(const pid_t *)parent)
        syscall(SYS_pause);
    return 0;
}

static int open_of(pid_t holder, const char *name, int flags) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", holder, name);
    return open(path, flags | O_CLOEXEC);
}

static bool put(pid_t holder, const char *name, const char *text) {
    int file = open_of(holder, name, O_WRONLY);
    if (file < 0)
        return false;
    bool ok = write(file, text, strlen(text)) > 0;
    close(file);
    return ok;
}

/* Root keeps its rights over other users' files only if their IDs are mapped too. */
static bool map_ids(pid_t holder, const char *name, unsigned own) {
    char line[32];
    snprintf(line, sizeof line, "%u %u 1", own, own);
    return put(holder, name, "0 0 4294967295") ||
           (put(holder, "setgroups", "deny") && put(holder, name, line));
}

int user_namespace_make(void) {
    if (may_mount())
        return -1;
    alignas(16) char stack[HOLDER_STACK];
    pid_t parent = getpid();
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pid_t holder =
        clone(hold, stack + sizeof stack, CLONE_VM | CLONE_FILES | CLONE_NEWUSER, &parent);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (holder < 0)
        return -1;
    bool mapped = map_ids(holder, "uid_map", geteuid()) && map_ids(holder, "gid_map", getegid());
    int descriptor = mapped ? open_of(holder, "ns/user", O_RDONLY) : -1;
    kill(holder, SIGKILL);
    while (waitpid(holder, NULL, __WALL) < 0 && errno == EINTR)
        continue;
    return descriptor;
}
