#include "campaign/rebuild.h"

#include "base/hash.h"
#include "executor/program_file.h"

#include <string.h>
#include <sys/stat.h>

static uint64_t stamp_of(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return 0;
    const uint64_t facts[] = {file.st_ino, file.st_mode, (uint64_t)file.st_size,
                              (uint64_t)file.st_mtim.tv_sec, (uint64_t)file.st_mtim.tv_nsec};
    return hash_bytes((Bytes){(const uint8_t *)facts, sizeof facts});
}

static void add(Build *build, const char *path) {
    for (size_t i = 0; i < build->count; i++)
        if (strcmp(build->items[i].path, path) == 0)
            return;
    LIST_ADD(build, (BuildFile){memory_format("%s", path), stamp_of(path)});
}

void build_add_program(Build *build, const char *name) {
    char *path = name ? program_file_find(name, &(Error){0}) : NULL;
    if (path)
        add(build, path);
    free(path);
}

void build_add_modules(Build *build, const Executor *executor) {
    for (size_t i = 0; i < executor_module_count(executor); i++)
        add(build, executor_module(executor, i)->path);
}

const char *build_changed(const Build *build) {
    for (size_t i = 0; i < build->count; i++)
        if (stamp_of(build->items[i].path) != build->items[i].stamp)
            return build->items[i].path;
    return NULL;
}

void build_accept(Build *build) {
    for (size_t i = 0; i < build->count; i++)
        build->items[i].stamp = stamp_of(build->items[i].path);
}

void build_free(Build *build) {
    for (size_t i = 0; i < build->count; i++)
        free(build->items[i].path);
    free(build->items);
    *build = (Build){0};
}
