/* Preloaded into the fuzzer, kills it at a chosen moment: in the KILL_AT-th of its calls that
 * change files, or before it renames a file to a path that contains KILL_BEFORE. A write is cut in
 * half. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long calls_left;
static const char *fatal_path;

__attribute__((constructor)) static void arm(void) {
    const char *moment = getenv("KILL_AT");
    calls_left = moment ? strtol(moment, NULL, 10) : 0;
    fatal_path = getenv("KILL_BEFORE");
    unsetenv("LD_PRELOAD");
}

static void die_if(int due) {
    if (due)
        kill(getpid(), SIGKILL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t write(int descriptor, const void *data, size_t size) {
    int due = --calls_left == 0;
    ssize_t written = syscall(SYS_write, descriptor, data, due ? size / 2 : size);
    die_if(due);
    return written;
}

int rename(const char *from, const char *to) {
    die_if(--calls_left == 0 || (fatal_path && strstr(to, fatal_path)));
    return (int)syscall(SYS_rename, from, to);
}

int mkdir(const char *path, mode_t mode) {
    int result = (int)syscall(SYS_mkdir, path, mode);
    die_if(result == 0 && --calls_left == 0);
    return result;
}

int fsync(int descriptor) {
    die_if(--calls_left == 0);
    return (int)syscall(SYS_fsync, descriptor);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
