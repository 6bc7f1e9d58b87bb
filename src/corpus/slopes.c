#include "corpus/slopes.h"

#include "base/map.h"
#include "base/memory.h"

#define MAX_SLOPES 256U
#define MAX_INPUT (1U << 18)
/* Counts and lengths lie within this. What is farther is a hash or an address, and has no slope. */
#define MAX_DISTANCE (1U << 20)
/* A new slope is tried as if it had made this much progress. */
#define PRIOR_PROGRESS 0.05F
/* Its promise halves after this many milliseconds without a step. */
#define PATIENCE 4.0F

struct Slopes {
    Map nearest; /* by counter: the distance, plus 1 */
    LIST(Slope) items;
};

Slopes *slopes_new(void) {
    return memory_new(1, sizeof(Slopes));
}

void slopes_free(Slopes *slopes) {
    if (!slopes)
        return;
    for (size_t i = 0; i < slopes->items.count; i++)
        buffer_free(&slopes->items.items[i].input);
    free(slopes->items.items);
    map_free(&slopes->nearest);
    free(slopes);
}

uint64_t slopes_nearest(const Slopes *slopes, uint32_t counter) {
    uint32_t known = map_get(&slopes->nearest, counter);
    return known ? known - 1 : MAX_DISTANCE;
}

static float promise(const Slope *slope) {
    return slope->worth * (slope->progress + PRIOR_PROGRESS) /
           ((1 + slope->spent) * (1 + slope->idle / PATIENCE));
}

/* `sign` is 1 for the best and -1 for the worst. */
static Slope *extreme(Slopes *slopes, float sign) {
    Slope *found = NULL;
    for (size_t i = 0; i < slopes->items.count; i++)
        if (!found || sign * promise(&slopes->items.items[i]) > sign * promise(found))
            found = &slopes->items.items[i];
    return found;
}

Slope *slopes_best(Slopes *slopes) {
    return extreme(slopes, 1);
}

static Slope *find(Slopes *slopes, uint32_t counter) {
    for (size_t i = 0; i < slopes->items.count; i++)
        if (slopes->items.items[i].counter == counter)
            return &slopes->items.items[i];
    return NULL;
}

void slopes_drop(Slopes *slopes, Slope *slope) {
    buffer_free(&slope->input);
    *slope = slopes->items.items[--slopes->items.count];
}

void slopes_note(Slopes *slopes, const Step *step) {
    uint64_t before = slopes_nearest(slopes, step->counter);
    Slope *slope = find(slopes, step->counter);
    if (slope && step->distance == before && step->input.size <= slope->input.size)
        buffer_assign(&slope->input, step->input);
    if (step->distance >= before || step->input.size > MAX_INPUT)
        return;
    *map_at(&slopes->nearest, step->counter) = (uint32_t)step->distance + 1;
    if (before == MAX_DISTANCE && !step->varies)
        return;
    size_t change = bytes_common_prefix(step->input, step->parent);
    if (slope) {
        slope->progress += (float)(before - step->distance) / (float)before;
    } else {
        if (slopes->items.count == MAX_SLOPES)
            slopes_drop(slopes, extreme(slopes, -1));
        LIST_ADD(&slopes->items, (Slope){.counter = step->counter});
        slope = &slopes->items.items[slopes->items.count - 1];
    }
    buffer_assign(&slope->input, step->input);
    slope->focus = change < step->input.size ? (uint32_t)change + 1 : 0;
    slope->growth = (uint32_t)(step->input.size - MIN(step->input.size, step->parent.size));
    slope->worth = step->worth;
    slope->nanos = step->nanos;
    slope->idle = 0;
}
