#include "runtime/taint/taint.h"

#include "runtime/taint/cxx.h"
#include "runtime/taint/input.h"
#include "runtime/taint/label.h"
#include "runtime/taint/log.h"
#include "runtime/taint/shadow.h"
#include "runtime/taint/table.h"

#include <string.h>

TaintRun mirage_taint_run;
MirageTransit __mirage_taint_transit;

static MirageTaintArea *shared_area;

void mirage_taint_start(MirageTaintArea *area) {
    shared_area = area;
    mirage_label_start();
    mirage_shadow_start();
    mirage_table_start();
    mirage_log_start();
}

static void begin_harness(const uint8_t *argument, size_t size) {
    mirage_input_label(argument, 0, size);
    __mirage_taint_transit.arguments[1] = mirage_input_length(0);
}

void mirage_taint_begin(const uint8_t *input, size_t size, const struct stat *file,
                        const uint8_t *argument) {
    MirageTaintArea *area = shared_area;
    area->node_count = area->compare_count = area->arena_size = area->input_reads = 0;
    mirage_taint_run = (TaintRun){
        .area = area,
        .input = input,
        .size = size,
        .offset_bits = mirage_bit_length(size),
        .labelling = !area->operands_only,
        .in_file = file != NULL,
        .device = file ? file->st_dev : 0,
        .inode = file ? file->st_ino : 0,
    };
    memset(&__mirage_taint_transit, 0, offsetof(MirageTransit, left));
    mirage_label_begin();
    mirage_shadow_begin();
    mirage_table_begin();
    mirage_log_begin();
    mirage_stream_forget();
    mirage_istream_forget();
    if (argument)
        begin_harness(argument, size);
}

bool mirage_arena_take(size_t size, size_t limit, uint32_t *offset) {
    uint32_t *used = &mirage_taint_run.area->arena_size;
    size_t start = __atomic_load_n(used, __ATOMIC_RELAXED);
    size_t end = start + (size + 3) / 4 * 4;
    if (end > limit || start % 4)
        return false;
    *used = (uint32_t)end;
    *offset = (uint32_t)start;
    return true;
}
