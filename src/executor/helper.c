#include "executor/helper.h"

#include "base/file.h"

#include <unistd.h>

char *helper_find(const char *name, Error *error) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        error_system(error, "cannot find Mirage's own folder");
        return NULL;
    }
    char *path = memory_format("%.*s../lib/mirage/%s", (int)(path_name(self) - self), self, name);
    free(self);
    if (access(path, R_OK) == 0)
        return path;
    error_system(error, "Mirage's installation is incomplete: cannot read %s", path);
    free(path);
    return NULL;
}
