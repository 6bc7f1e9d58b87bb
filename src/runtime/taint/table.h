/* Labels what is looked up at a labelled index, and captures each table once in a run. */
#ifndef MIRAGE_RUNTIME_TAINT_TABLE_H
#define MIRAGE_RUNTIME_TAINT_TABLE_H

#include "runtime/taint/label.h"

typedef struct Table Table;

struct Table {
    const void *base; /* with `stride` and `size`, the table's identity */
    size_t stride;
    size_t size; /* of an entry: 1 to 8 bytes */
    /* Writes all MIRAGE_TABLE_ENTRIES entries, packed, over zeros. */
    void (*capture)(const Table *table, uint8_t *entries);
};

void mirage_table_start(void);
void mirage_table_begin(void);

/* The `capture` of a table whose entries lie in memory, `stride` bytes apart. */
void mirage_table_read(const Table *table, uint8_t *entries);

/* The label of `value`, which is the entry at `index`. */
MirageLabel mirage_table_label(const Table *table, LabelledValue index, uint64_t value,
                               unsigned place);

#endif
