#include "campaign/seeds.h"

#include "base/hash.h"
#include "base/map.h"

#include <string.h>

/* By content alone, so that the names of the files make no difference to a campaign. */
static int compare_inputs(const void *left, const void *right) {
    const Bytes *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->data, b->data, a->size);
}

static bool load_files(Seeds *seeds, const PathList *files, size_t limit, Map *seen, Error *error) {
    size_t first = seeds->inputs.count;
    Buffer content = {0};
    bool ok = true;
    for (size_t i = 0; i < files->count; i++) {
        ok = file_read(files->items[i], limit, &content, error);
        if (!ok)
            break;
        if (content.size > limit) {
            LIST_ADD(&seeds->too_large, memory_format("%s", files->items[i]));
        } else if ((*map_at(seen, hash_bytes(buffer_bytes(&content))))++ == 0) {
            LIST_ADD(&seeds->inputs,
                     (Bytes){memory_copy(content.data, content.size), content.size});
            seeds->largest = MAX(seeds->largest, content.size);
        }
    }
    buffer_free(&content);
    if (seeds->inputs.count > first)
        qsort(seeds->inputs.items + first, seeds->inputs.count - first, sizeof(Bytes),
              compare_inputs);
    return ok;
}

bool seeds_load(Seeds *seeds, const Store *store, const PathList *paths, size_t limit,
                Error *error) {
    Map seen = {0};
    PathList files = {0};
    bool ok =
        store_find_entries(store, &files, error) && load_files(seeds, &files, limit, &seen, error);
    seeds->entry_count = seeds->inputs.count;
    path_list_free(&files);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = file_find(paths->items[i], &files, error);
    ok = ok && load_files(seeds, &files, limit, &seen, error);
    path_list_free(&files);
    map_free(&seen);
    return ok;
}

void seeds_free(Seeds *seeds) {
    for (size_t i = 0; i < seeds->inputs.count; i++)
        free((void *)seeds->inputs.items[i].data);
    free(seeds->inputs.items);
    path_list_free(&seeds->too_large);
    *seeds = (Seeds){0};
}
