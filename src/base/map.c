#include "base/map.h"

#include "base/memory.h"
#include "base/rng.h"

typedef struct MapSlot {
    uint64_t key;
    uint32_t value;
    bool used;
} MapSlot;

static MapSlot *find(const Map *map, uint64_t key) {
    size_t index = rng_mix(key) & (map->capacity - 1);
    while (map->slots[index].used && map->slots[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

static void grow(Map *map) {
    Map old = *map;
    map->capacity = MAX(old.capacity * 2, 64);
    map->slots = memory_new(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *find(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t *map_at(Map *map, uint64_t key) {
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    MapSlot *slot = find(map, key);
    if (!slot->used) {
        *slot = (MapSlot){.key = key, .used = true};
        map->count++;
    }
    return &slot->value;
}

uint32_t map_get(const Map *map, uint64_t key) {
    return map->capacity ? find(map, key)->value : 0;
}

void map_free(Map *map) {
    free(map->slots);
    *map = (Map){0};
}
