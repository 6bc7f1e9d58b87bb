/* The hooks around `qsort`, which give each element the labels of its equal from before. */
#include "runtime/taint/shadow.h"

#include <string.h>

/* Each element is looked for among all. */
#define MAX_ELEMENTS 256U
#define MAX_BYTES 16384U

static uint8_t unsorted[MAX_BYTES];
/* The function that compares may sort as well, and the outer array then loses its labels. */
static uint64_t sorts;

/* Returns the number of this sort, or 0 if it is not followed. */
MIRAGE_EXPORT uint64_t __mirage_taint_sort_before(const void *array, size_t count, size_t size) {
    if (!mirage_taint_run.labelling || count > MAX_ELEMENTS || size > MAX_BYTES ||
        count * size > MAX_BYTES || !mirage_shadow_any(array, count * size))
        return 0;
    memcpy(unsorted, array, count * size);
    mirage_shadow_copy(unsorted, array, count * size);
    return ++sorts;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_sort(uint64_t number, const uint8_t *array, size_t count,
                                              size_t size) {
    bool is_placed[MAX_ELEMENTS] = {0};
    for (size_t to = 0; number && number == sorts && to < count; to++)
        for (size_t from = 0; from < count; from++)
            if (!is_placed[from] && memcmp(array + to * size, unsorted + from * size, size) == 0) {
                mirage_shadow_copy(array + to * size, unsorted + from * size, size);
                is_placed[from] = true;
                break;
            }
    return 0;
}
