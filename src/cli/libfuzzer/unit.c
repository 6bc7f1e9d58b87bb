#include "cli/libfuzzer/unit.h"

#include "base/map.h"
#include "base/rng.h"

#include <sha1.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_PREFIX ".mirage-"

UnitName unit_name(Bytes input) {
    UnitName name;
    SHA1Data(input.data, input.size, name.text);
    return name;
}

bool unit_write(const char *path, Bytes content, Durability durability, Error *error) {
    char *draft =
        memory_format("%.*s" DRAFT_PREFIX "%d", (int)(path_name(path) - path), path, getpid());
    bool ok = file_write(path, draft, content, durability, error);
    free(draft);
    return ok;
}

bool unit_save(const char *folder, Bytes input, Error *error) {
    char *path = memory_format("%s/%s", folder, unit_name(input).text);
    bool ok = unit_write(path, input, FILE_CACHED, error);
    free(path);
    return ok;
}

static bool find_below(const char *folder, Map *visited, PathList *files, Error *error) {
    PathList children = {0};
    bool ok = file_list(folder, &children, error);
    for (size_t i = 0; ok && i < children.count; i++) {
        const char *child = children.items[i], *name = path_name(child);
        struct stat status;
        if (stat(child, &status) != 0 || strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0)
            continue;
        if (S_ISREG(status.st_mode))
            LIST_ADD(files, memory_format("%s", child));
        else if (S_ISDIR(status.st_mode) && name[0] != '.' &&
                 (*map_at(visited, rng_mix(status.st_dev) ^ status.st_ino))++ == 0)
            ok = find_below(child, visited, files, error);
    }
    path_list_free(&children);
    return ok;
}

bool unit_find(const char *path, PathList *files, Error *error) {
    if (!file_is_folder(path))
        return file_find(path, files, error);
    Map visited = {0}; /* links can form a loop */
    bool ok = find_below(path, &visited, files, error);
    map_free(&visited);
    return ok;
}

bool unit_is_oversized(const LibFuzzerJob *job, const char *path, size_t limit) {
    struct stat status;
    return job->flags.max_len <= 0 && stat(path, &status) == 0 && (size_t)status.st_size > limit;
}

bool unit_read(const char *path, size_t limit, Buffer *input, Error *error) {
    if (!file_read(path, limit, input, error))
        return false;
    input->size = MIN(input->size, limit);
    return true;
}

void unit_convert(const LibFuzzerJob *job, Buffer *input) {
    for (size_t i = 0; job->flags.only_ascii && i < input->size; i++)
        input->data[i] = libfuzzer_ascii(input->data[i]);
}
