/* A hash table from 64-bit keys to 32-bit values. */
#ifndef MIRAGE_BASE_MAP_H
#define MIRAGE_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Starts as `{0}`. */
typedef struct Map {
    struct MapSlot *slots;
    size_t count, capacity;
} Map;

/* The value of `key`, which is added with 0 if it is new. Valid until the next addition. */
uint32_t *map_at(Map *map, uint64_t key);

/* The value of `key`, or 0 if it has none. */
uint32_t map_get(const Map *map, uint64_t key);

/* Leaves the map empty and usable. */
void map_free(Map *map);

#endif
