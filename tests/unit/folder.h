/* A temporary folder for each test, which is the working folder while the test runs. */
#ifndef MIRAGE_TESTS_FOLDER_H
#define MIRAGE_TESTS_FOLDER_H

#include "unit.h"

#include "base/file.h"
#include "base/text.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, folder_enter, folder_leave)

static inline int folder_enter(void **state) {
    char *path = memory_format("%s/mirage-test-XXXXXX", P_tmpdir);
    *state = path;
    return mkdtemp(path) ? chdir(path) || setenv("XDG_STATE_HOME", path, 1) : -1;
}

static inline int folder_remove_one(const char *path, const struct stat *status, int type,
                                    struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline int folder_leave(void **state) {
    int failed = chdir("/") || nftw(*state, folder_remove_one, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

/* Also makes the folders above it. */
static inline void put_file(const char *path, Bytes content) {
    Error error = {0};
    char *folder = memory_format("./%.*s", (int)(path_name(path) - path), path);
    assert_true(file_make_folder(folder, &error));
    assert_true(file_write(path, ".draft", content, FILE_CACHED, &error));
    free(folder);
}

static inline bool file_holds(const char *path, Bytes expected) {
    Error error = {0};
    Buffer content = {0};
    bool equal = file_read(path, SIZE_MAX, &content, &error) &&
                 bytes_equal(buffer_bytes(&content), expected);
    buffer_free(&content);
    return equal;
}

#endif
