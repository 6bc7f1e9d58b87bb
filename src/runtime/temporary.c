/* glibc's `tmpfile` uses /tmp whatever TMPDIR says, and containment denies that. This one uses the
 * scratch folder under a fuzzer, and gives way to any that the program has itself. */
#include "runtime/folder.h"
#include "runtime/link.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int open_nameless(const char *folder) {
    int file = open(folder, O_RDWR | O_TMPFILE | O_EXCL, 0600);
    if (file >= 0)
        return file;
    char path[MIRAGE_MAX_PATH + sizeof "/tmpfXXXXXX"];
    snprintf(path, sizeof path, "%s/tmpfXXXXXX", folder);
    file = mkstemp(path);
    if (file >= 0)
        unlink(path);
    return file;
}

static FILE *open_temporary(void) {
    int file = open_nameless(mirage_link.channel ? mirage_folder_path() : P_tmpdir);
    FILE *stream = file < 0 ? NULL : fdopen(file, "w+b");
    if (file >= 0 && !stream)
        close(file);
    return stream;
}

MIRAGE_EXPORT __attribute__((weak)) FILE *tmpfile(void) {
    return open_temporary();
}

MIRAGE_EXPORT __attribute__((weak)) FILE *tmpfile64(void) {
    return open_temporary();
}
