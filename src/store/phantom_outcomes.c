#include "store/phantom_outcomes.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "store/layout.h"

#include <pthread.h>
#include <string.h>

#define PASSED_FILE "phantom.bin"
#define SAVE_NANOS (5 * NANOS_PER_SECOND)

struct PhantomOutcomes {
    pthread_mutex_t lock;
    LIST(uint64_t) keys; /* the oldest first */
    Map known;
    bool changed;
    uint64_t saved; /* when */
};

PhantomOutcomes *phantom_outcomes_load(const Store *store) {
    PhantomOutcomes *outcomes = memory_new(1, sizeof *outcomes);
    pthread_mutex_init(&outcomes->lock, NULL);
    char *path = layout_path(store, PASSED_FILE);
    Buffer content = {0};
    Error ignored;
    file_read(path, PHANTOM_OUTCOMES_MAX_KEYS * sizeof(uint64_t), &content, &ignored);
    for (size_t at = 0; at + sizeof(uint64_t) <= content.size; at += sizeof(uint64_t))
        phantom_outcomes_add(outcomes, number_read(content.data + at, sizeof(uint64_t), false));
    outcomes->changed = false;
    buffer_free(&content);
    free(path);
    return outcomes;
}

void phantom_outcomes_free(PhantomOutcomes *outcomes) {
    if (!outcomes)
        return;
    pthread_mutex_destroy(&outcomes->lock);
    free(outcomes->keys.items);
    map_free(&outcomes->known);
    free(outcomes);
}

static void forget_older_half(PhantomOutcomes *outcomes) {
    outcomes->keys.count /= 2;
    memcpy(outcomes->keys.items, outcomes->keys.items + outcomes->keys.count,
           outcomes->keys.count * sizeof(uint64_t));
    map_free(&outcomes->known);
    for (size_t i = 0; i < outcomes->keys.count; i++)
        *map_at(&outcomes->known, outcomes->keys.items[i]) = true;
}

void phantom_outcomes_add(PhantomOutcomes *outcomes, uint64_t key) {
    pthread_mutex_lock(&outcomes->lock);
    if (key && !map_get(&outcomes->known, key)) {
        if (outcomes->keys.count == PHANTOM_OUTCOMES_MAX_KEYS)
            forget_older_half(outcomes);
        *map_at(&outcomes->known, key) = true;
        LIST_ADD(&outcomes->keys, key);
        outcomes->changed = true;
    }
    pthread_mutex_unlock(&outcomes->lock);
}

bool phantom_outcomes_has(PhantomOutcomes *outcomes, uint64_t key) {
    pthread_mutex_lock(&outcomes->lock);
    bool known = map_get(&outcomes->known, key);
    pthread_mutex_unlock(&outcomes->lock);
    return known;
}

bool phantom_outcomes_save(Store *store, PhantomOutcomes *outcomes, bool last, Error *error) {
    Buffer content = {0};
    pthread_mutex_lock(&outcomes->lock);
    if (outcomes->changed && (last || clock_nanos() - outcomes->saved >= SAVE_NANOS)) {
        buffer_assign(&content, (Bytes){(const uint8_t *)outcomes->keys.items,
                                        outcomes->keys.count * sizeof(uint64_t)});
        outcomes->changed = false;
        outcomes->saved = clock_nanos();
    }
    pthread_mutex_unlock(&outcomes->lock);
    bool ok = content.size == 0 ||
              layout_write(store, PASSED_FILE, buffer_bytes(&content), FILE_SYNCED, error);
    buffer_free(&content);
    return ok;
}
