#include "exchange/seeds.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "store/entries.h"
#include "store/inputs.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Loading {
    Seeds *seeds;
    Map seen;
    Buffer content;
    size_t read, files;
    uint64_t told; /* when */
} Loading;

/* By content alone, so that the names of the files make no difference to a campaign. */
static int compare_inputs(const void *left, const void *right) {
    const Bytes *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->data, b->data, a->size);
}

static bool load_file(Loading *loading, const char *path, Error *error) {
    Seeds *seeds = loading->seeds;
    if (seeds->tell && clock_nanos() - loading->told >= NANOS_PER_SECOND) {
        seeds->tell(loading->read, loading->files);
        loading->told = clock_nanos();
    }
    loading->read++;
    if (!file_read(path, seeds->limit, &loading->content, error))
        return false;
    Bytes input = buffer_bytes(&loading->content);
    if (input.size > seeds->limit) {
        LIST_ADD(&seeds->too_large, memory_format("%s", path));
    } else if ((*map_at(&loading->seen, hash_bytes(input)))++ == 0) {
        LIST_ADD(&seeds->inputs, (Bytes){memory_copy(input.data, input.size), input.size});
        seeds->largest = MAX(seeds->largest, input.size);
    }
    return true;
}

/* Returns the number of inputs that were added. */
static size_t sort_from(Seeds *seeds, size_t first) {
    size_t count = seeds->inputs.count - first;
    if (count)
        qsort(seeds->inputs.items + first, count, sizeof(Bytes), compare_inputs);
    return count;
}

/* A damaged output folder must not keep a campaign from going on. */
static size_t load_own(Loading *loading, const PathList *files) {
    size_t first = loading->seeds->inputs.count;
    Error error;
    for (size_t i = 0; i < files->count; i++)
        if (!load_file(loading, files->items[i], &error))
            LIST_ADD(&loading->seeds->unreadable, memory_format("%s", error.message));
    return sort_from(loading->seeds, first);
}

static bool load_given(Loading *loading, const PathList *files, Error *error) {
    size_t first = loading->seeds->inputs.count;
    for (size_t i = 0; i < files->count; i++)
        if (!load_file(loading, files->items[i], error))
            return false;
    sort_from(loading->seeds, first);
    return true;
}

static bool check_total(const PathList *files, size_t limit, Error *error) {
    uint64_t total = 0, room = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 2;
    struct stat file;
    for (size_t i = 0; i < files->count; i++)
        if (stat(files->items[i], &file) == 0 && (uint64_t)file.st_size <= limit)
            total += (uint64_t)file.st_size;
    return total <= room ||
           error_set(error,
                     "the seeds have %" PRIu64 " MB, over half of the memory: give fewer, or a "
                     "lower --max-len",
                     total >> 20);
}

bool seeds_load(Seeds *seeds, const Store *store, const PathList *paths, size_t limit,
                Error *error) {
    Loading loading = {.seeds = seeds, .told = clock_nanos()};
    PathList entries = {0}, given = {0};
    seeds->limit = limit;
    bool ok = entries_find(store, &entries, error);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = inputs_find(paths->items[i], &given, error);
    ok = ok && check_total(&given, limit, error);
    if (ok) {
        loading.files = entries.count + given.count;
        seeds->entry_count = load_own(&loading, &entries);
        ok = load_given(&loading, &given, error);
    }
    path_list_free(&entries);
    path_list_free(&given);
    buffer_free(&loading.content);
    map_free(&loading.seen);
    return ok;
}

void seeds_free(Seeds *seeds) {
    for (size_t i = 0; i < seeds->inputs.count; i++)
        free((void *)seeds->inputs.items[i].data);
    free(seeds->inputs.items);
    path_list_free(&seeds->too_large);
    path_list_free(&seeds->unreadable);
    *seeds = (Seeds){0};
}
