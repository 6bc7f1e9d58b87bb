#include "store/passed.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "store/layout.h"

#include <pthread.h>
#include <string.h>

#define PASSED_FILE "phantom.bin"
#define SAVE_NANOS (5 * NANOS_PER_SECOND)

struct Passed {
    pthread_mutex_t lock;
    LIST(uint64_t) keys; /* the oldest first */
    Map known;
    bool changed;
    uint64_t saved; /* when */
};

Passed *passed_load(const Store *store) {
    Passed *passed = memory_new(1, sizeof *passed);
    pthread_mutex_init(&passed->lock, NULL);
    char *path = layout_path(store, PASSED_FILE);
    Buffer content = {0};
    Error ignored;
    file_read(path, PASSED_MAX_KEYS * sizeof(uint64_t), &content, &ignored);
    for (size_t at = 0; at + sizeof(uint64_t) <= content.size; at += sizeof(uint64_t))
        passed_add(passed, number_read(content.data + at, sizeof(uint64_t), false));
    passed->changed = false;
    buffer_free(&content);
    free(path);
    return passed;
}

void passed_free(Passed *passed) {
    if (!passed)
        return;
    pthread_mutex_destroy(&passed->lock);
    free(passed->keys.items);
    map_free(&passed->known);
    free(passed);
}

static void forget_older_half(Passed *passed) {
    passed->keys.count /= 2;
    memcpy(passed->keys.items, passed->keys.items + passed->keys.count,
           passed->keys.count * sizeof(uint64_t));
    map_free(&passed->known);
    for (size_t i = 0; i < passed->keys.count; i++)
        *map_at(&passed->known, passed->keys.items[i]) = true;
}

void passed_add(Passed *passed, uint64_t key) {
    pthread_mutex_lock(&passed->lock);
    if (key && !map_get(&passed->known, key)) {
        if (passed->keys.count == PASSED_MAX_KEYS)
            forget_older_half(passed);
        *map_at(&passed->known, key) = true;
        LIST_ADD(&passed->keys, key);
        passed->changed = true;
    }
    pthread_mutex_unlock(&passed->lock);
}

bool passed_has(Passed *passed, uint64_t key) {
    pthread_mutex_lock(&passed->lock);
    bool known = map_get(&passed->known, key);
    pthread_mutex_unlock(&passed->lock);
    return known;
}

bool passed_save(Store *store, Passed *passed, bool last, Error *error) {
    Buffer content = {0};
    pthread_mutex_lock(&passed->lock);
    if (passed->changed && (last || clock_nanos() - passed->saved >= SAVE_NANOS)) {
        buffer_assign(&content, (Bytes){(const uint8_t *)passed->keys.items,
                                        passed->keys.count * sizeof(uint64_t)});
        passed->changed = false;
        passed->saved = clock_nanos();
    }
    pthread_mutex_unlock(&passed->lock);
    bool ok = content.size == 0 ||
              layout_write(store, PASSED_FILE, buffer_bytes(&content), FILE_SYNCED, error);
    buffer_free(&content);
    return ok;
}
