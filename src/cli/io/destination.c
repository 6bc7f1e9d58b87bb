#include "cli/io/destination.h"

#include "base/file.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_special(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode);
}

bool destination_check(const char *path, Error *error) {
    if (file_is_folder(path))
        return error_set(error, "cannot write %s: it is a folder, so name a file in it", path);
    char *copy = memory_format("%s", path);
    bool ok = is_special(path) || access(dirname(copy), W_OK | X_OK) == 0 ||
              error_system(error, "cannot write %s", path);
    free(copy);
    return ok;
}

static bool write_through(const char *path, Bytes content, Error *error) {
    FILE *file = fopen(path, "we");
    if (!file)
        return error_system(error, "cannot write %s", path);
    bool ok = content.size == 0 || fwrite(content.data, content.size, 1, file) == 1;
    return (fclose(file) == 0 && ok) || error_system(error, "cannot write %s", path);
}

bool destination_write(const char *path, Bytes content, Error *error) {
    if (is_special(path))
        return write_through(path, content, error);
    char *draft =
        memory_format("%.*s.mirage-draft-%d", (int)(path_name(path) - path), path, getpid());
    bool ok = file_write(path, draft, content, FILE_CACHED, error);
    free(draft);
    return ok;
}
