#include "runtime/taint/run.h"

TaintRun mirage_taint_run;
MirageTransit __mirage_taint_transit;

bool mirage_taint_run_take_arena(size_t size, size_t limit, uint32_t *offset) {
    uint32_t *used = &mirage_taint_run.area->arena_size;
    size_t start = __atomic_load_n(used, __ATOMIC_RELAXED);
    size_t end = start + (size + 3) / 4 * 4;
    if (end > limit || start % 4)
        return false;
    *used = (uint32_t)end;
    *offset = (uint32_t)start;
    return true;
}
