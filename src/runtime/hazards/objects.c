#include "runtime/hazards/objects.h"

#include "runtime/base/reserve.h"

#include <string.h>

/* Later objects stay unknown. An insertion moves those above it, which are few in a growing heap.
 */
#define MAX_OBJECTS 16384U

/* In rising order. Racing threads may spoil that order, and no memory. */
static struct {
    uint32_t count;
    KnownObject items[MAX_OBJECTS];
} *objects;

void mirage_objects_start(void) {
    objects = mirage_reserve(sizeof *objects);
}

void mirage_objects_begin(void) {
    objects->count = 0;
}

/* The number of objects that start at or below `address`. */
static uint32_t rank_of(uintptr_t address, uint32_t count) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = (low + count) / 2;
        if (objects->items[middle].start <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool holds(const KnownObject *object, uintptr_t address) {
    return address - object->start < object->size.value;
}

void mirage_objects_add(KnownObject object) {
    KnownObject *items = objects->items;
    uint32_t count = __atomic_load_n(&objects->count, __ATOMIC_RELAXED);
    uint32_t first = rank_of(object.start, count), end = first;
    if (first && (items[first - 1].start == object.start || holds(&items[first - 1], object.start)))
        first--;
    while (end < count && holds(&object, items[end].start))
        end++;
    if (first == end && count == MAX_OBJECTS)
        return;
    if (end != first + 1)
        memmove(items + first + 1, items + end, (count - end) * sizeof *items);
    items[first] = object;
    objects->count = count + 1 - (end - first);
}

const KnownObject *mirage_objects_find(uintptr_t address, uint32_t *hint) {
    uint32_t count = __atomic_load_n(&objects->count, __ATOMIC_RELAXED), index = *hint;
    if (index >= count || !holds(&objects->items[index], address))
        *hint = index = rank_of(address, count) - 1;
    if (index >= count)
        return NULL;
    const KnownObject *object = &objects->items[index];
    bool dead =
        object->frame && ((uintptr_t)object->frame < (uintptr_t)__builtin_frame_address(0) ||
                          object->frame->return_address != object->return_address);
    return dead || address - object->start > object->size.value ? NULL : object;
}
