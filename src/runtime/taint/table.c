#include "runtime/taint/table.h"

#include "runtime/base/reserve.h"
#include "runtime/variants/safe_read.h"

#include <string.h>

/* Tables beyond these make opaque nodes. They leave most of the arena to memory sites. */
#define MAX_TABLES 128U
#define SLOT_BITS 8
#define ARENA_LIMIT (MIRAGE_TAINT_ARENA - MIRAGE_TAINT_ARENA / 8)

typedef struct Captured {
    const void *base;
    uint32_t shape; /* stride and size; 0 in an empty slot */
    uint32_t offset;
} Captured;

static struct {
    Captured slots[1U << SLOT_BITS];
    uint32_t count;
} *tables;

void mirage_table_start(void) {
    tables = mirage_reserve(sizeof *tables);
}

void mirage_table_begin(void) {
    if (tables->count)
        memset(tables, 0, sizeof *tables);
}

void mirage_table_read(const Table *table, uint8_t *entries) {
    if (table->stride == table->size) {
        mirage_safe_read(entries, table->base, MIRAGE_TABLE_ENTRIES * table->size, false);
        return;
    }
    for (size_t i = 0; i < MIRAGE_TABLE_ENTRIES; i++) {
        const uint8_t *entry = (const uint8_t *)table->base + i * table->stride;
        if (mirage_safe_read(entries + i * table->size, entry, table->size, false) < table->size)
            return;
    }
}

static const Captured *capture(const Table *table, Captured *slot, uint32_t shape) {
    size_t size = MIRAGE_TABLE_ENTRIES * table->size;
    uint32_t offset;
    if (tables->count >= MAX_TABLES || !mirage_taint_run_take_arena(size, ARENA_LIMIT, &offset))
        return NULL;
    uint8_t *entries = mirage_taint_run.area->arena + offset;
    memset(entries, 0, size);
    table->capture(table, entries);
    tables->count++;
    *slot = (Captured){table->base, shape, offset};
    return slot;
}

static const Captured *find(const Table *table) {
    uint32_t shape = (uint32_t)(table->stride << 4 | table->size);
    size_t start = (uintptr_t)table->base * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS);
    for (size_t i = 0; i < 1U << SLOT_BITS; i++) {
        Captured *slot = &tables->slots[(start + i) % (1U << SLOT_BITS)];
        if (!slot->shape)
            return capture(table, slot, shape);
        if (slot->base == table->base && slot->shape == shape)
            return slot;
    }
    return NULL;
}

/* False if the program has written to the table since it was captured. */
static bool holds(const Captured *captured, size_t size, uint64_t index, uint64_t value) {
    const uint8_t *entry = mirage_taint_run.area->arena + captured->offset + index * size;
    for (size_t i = 0; i < size; i++)
        if (entry[i] != (uint8_t)(value >> 8 * i))
            return false;
    return true;
}

MirageLabel mirage_table_label(const Table *table, LabelledValue index, uint64_t value,
                               unsigned place) {
    index.label = mirage_label_checked(index.label, index.value);
    if (!index.label || !mirage_taint_run.area)
        return 0;
    unsigned bits = 8 * (unsigned)table->size;
    const Captured *captured = index.value < MIRAGE_TABLE_ENTRIES ? find(table) : NULL;
    if (captured && holds(captured, table->size, index.value, value))
        return mirage_label_apply(mirage_step(MIRAGE_OP_TABLE, bits, 0, place), index,
                                  (LabelledValue){0, captured->offset}, value);
    return mirage_label_apply(mirage_step(MIRAGE_OP_OPAQUE, bits, 0, place), index,
                              MIRAGE_NO_OPERAND, value);
}
