/* An entry is first written to a private folder, which the death of the process does not harm and
 * which costs a worker no wait. It moves into the corpus once it is on the disk, so that not even a
 * loss of power can leave part of one there. */
#include "store/entries.h"

#include "abi/version.h"
#include "base/hash.h"
#include "store/layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* For more files than this, one wait for the whole file system is shorter than a wait for each. */
#define MAX_SINGLE_SYNCS 64U

/* Frees `name`. */
static bool write_input(Store *store, char *name, Bytes input, Error *error) {
    bool ok = layout_write(store, name, input, FILE_CACHED, error);
    free(name);
    return ok;
}

static bool find_in(const Store *store, const char *name, PathList *paths, Error *error) {
    char *folder = layout_path(store, name);
    bool ok = !file_exists(folder) || file_find(folder, paths, error);
    free(folder);
    return ok;
}

/* The name that a file should have. Empty if it cannot be read as an input. */
static HashName true_name(const char *path) {
    Buffer content = {0};
    HashName name = {0};
    if (file_read(path, MIRAGE_MAX_INPUT, &content, &(Error){0}) &&
        content.size <= MIRAGE_MAX_INPUT)
        name = hash_name(buffer_bytes(&content));
    buffer_free(&content);
    return name;
}

static bool sync_all(const char *folder, Error *error) {
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && syncfs(descriptor) == 0) ||
              error_system(error, "cannot write %s", folder);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

/* With all writes under way before the first wait, one commit of the journal serves them all. */
static bool sync_each(const PathList *paths, Error *error) {
    for (size_t i = 0; i < paths->count; i++) {
        int descriptor = open(paths->items[i], O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(descriptor);
    }
    for (size_t i = 0; i < paths->count; i++)
        if (!file_sync(paths->items[i], error))
            return false;
    return true;
}

/* An entry that was edited by hand has the name of its old content, and must not be replaced. */
static void make_way(const char *corpus, const char *path) {
    HashName name = true_name(path);
    if (!name.text[0])
        return;
    char *own = memory_format("%s/%s", corpus, name.text);
    rename(path, own);
    free(own);
}

static bool move_in(const char *corpus, const PathList *paths, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        char *path = memory_format("%s/%s", corpus, path_name(paths->items[i]));
        make_way(corpus, path);
        ok = rename(paths->items[i], path) == 0 || error_system(error, "cannot write %s", path);
        free(path);
    }
    return ok;
}

static bool admit(const Store *store, const PathList *paths, Error *error) {
    char *corpus = entries_folder(store);
    bool ok =
        file_make_folder(corpus, error) &&
        (paths->count > MAX_SINGLE_SYNCS ? sync_all(corpus, error) : sync_each(paths, error)) &&
        move_in(corpus, paths, error) && file_sync(corpus, error);
    if (!ok)
        layout_advise(error);
    free(corpus);
    return ok;
}

char *entries_folder(const Store *store) {
    return layout_path(store, CORPUS_FOLDER);
}

bool entries_find(const Store *store, PathList *paths, Error *error) {
    return find_in(store, CORPUS_FOLDER, paths, error);
}

bool entries_save(Store *store, Bytes input, Error *error) {
    return write_input(store, memory_format(INCOMING_FOLDER "/%s", hash_name(input).text), input,
                       error);
}

bool entries_flush(Store *store, Error *error) {
    PathList paths = {0};
    char *folder = layout_path(store, INCOMING_FOLDER);
    bool ok = file_list(folder, &paths, error) && (paths.count == 0 || admit(store, &paths, error));
    free(folder);
    path_list_free(&paths);
    return ok;
}

bool entries_recover(Store *store, Error *error) {
    PathList paths = {0};
    bool ok = find_in(store, INCOMING_FOLDER, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        HashName name = true_name(paths.items[i]);
        if (name.text[0] && strcmp(name.text, path_name(paths.items[i])) != 0)
            unlink(paths.items[i]);
    }
    path_list_free(&paths);
    return ok && entries_flush(store, error);
}
