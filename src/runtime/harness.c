/* The main() of a program that has only `LLVMFuzzerTestOneInput`. */
#include "runtime/start.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv) __attribute__((weak));

/* NOLINTBEGIN(bugprone-reserved-identifier): MemorySanitizer's names */
void __msan_unpoison(const volatile void *address, size_t size) __attribute__((weak));
void __msan_unpoison_param(size_t count) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

const bool mirage_is_harness = true;

static bool run_path(const char *path);

static bool complain(const char *path) {
    fprintf(stderr, "%s: %s\n", path, strerror(errno));
    return false;
}

/* Returns NULL on failure. Pipes have no size to ask for. */
static uint8_t *read_all(FILE *file, size_t *size) {
    uint8_t *data = NULL;
    *size = 0;
    for (size_t capacity = BUFSIZ;; capacity *= 2) {
        uint8_t *grown = realloc(data, capacity);
        if (!grown)
            break;
        data = grown;
        *size += fread(data + *size, 1, capacity - *size, file);
        if (ferror(file))
            break;
        if (*size < capacity)
            return data;
    }
    free(data);
    return NULL;
}

static bool run_file(const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return complain(path);
    size_t size;
    uint8_t *data = read_all(file, &size);
    fclose(file);
    if (!data)
        return complain(path);
    fprintf(stderr, "Running: %s\n", path);
    mirage_run_harness(LLVMFuzzerTestOneInput, data, size);
    fprintf(stderr, "Executed %s\n", path);
    free(data);
    return true;
}

static bool run_folder(const char *path) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return complain(path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char inner[PATH_MAX + NAME_MAX + 2];
        snprintf(inner, sizeof inner, "%s/%s", path, entries[i]->d_name);
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            ok &= run_path(inner);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool run_path(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? run_folder(path) : run_file(path);
}

static void initialize(int *argc, char ***argv) {
    if (__msan_unpoison) {
        __msan_unpoison(argc, sizeof *argc);
        __msan_unpoison((const void *)argv, sizeof *argv);
        __msan_unpoison_param(2);
    }
    LLVMFuzzerInitialize(argc, argv);
}

int main(int argc, char **argv) {
    if (LLVMFuzzerInitialize)
        initialize(&argc, &argv);
    mirage_serve_harness(LLVMFuzzerTestOneInput);

    bool ok = true, any = false;
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] == '-') {
            fprintf(stderr, "warning: %s is ignored\n", argv[i]);
        } else {
            any = true;
            ok &= run_path(argv[i]);
        }
    }
    if (!any)
        fprintf(stderr, "To run inputs: %s FILE_OR_FOLDER...\nTo fuzz: mirage fuzz -- %s\n",
                argv[0], argv[0]);
    return ok && any ? 0 : 2;
}
