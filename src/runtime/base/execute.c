#include "runtime/base/execute.h"

#include "runtime/base/system.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USUAL_PATH "/bin:/usr/bin"

int mirage_execute(const char *name, const char *const *arguments) {
    if (strchr(name, '/'))
        return (int)-SYSCALL(SYS_execve, name, arguments, __environ);
    const char *folder = getenv("PATH");
    int failure = ENOENT;
    for (folder = folder ? folder : USUAL_PATH;; folder++) {
        char path[PATH_MAX];
        int length = (int)(strchrnul(folder, ':') - folder);
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        long result = SYSCALL(SYS_execve, path, arguments, __environ);
        if (result != -ENOENT && result != -ENOTDIR)
            failure = (int)-result;
        folder += length;
        if (!*folder)
            return failure;
    }
}
