/* A small site table, as the plugin would write it for this function:
 *
 *     void f(x) {                 counter 0
 *         if (x == 0x1234)        site 0: counters 1 and 2
 *             if (g(x) < 7)       site 1: counters 3 and 4; calls g, whose entry is counter 8
 *                 switch (x)      site 2: counters 5 (impossible), 6 and 7
 *     }                           counters 9 and 10 are a table's
 */
#ifndef MIRAGE_TESTS_TABLE_H
#define MIRAGE_TESTS_TABLE_H

#include "unit.h"

#include "coverage/program.h"
#include "coverage/trace.h"

#define TABLE_COUNTERS 11
#define TABLE_SITES 3
#define HASH_OF_G 0x777

typedef struct Table {
    MirageUnit unit;
    uint64_t constants[4];
    MirageSite sites[TABLE_SITES];
    MirageFunction functions[2];
    MirageCounter counters[TABLE_COUNTERS];
    uint32_t links[8];
    char strings[8];
} Table;

static inline Table sample_table(void) {
    const uint8_t edge = MIRAGE_COUNTER_EDGE;
    return (Table){
        {MIRAGE_UNIT_MAGIC, sizeof(Table), 4096, 8192, 4, TABLE_SITES, 2, TABLE_COUNTERS, 8, 8},
        {0x1234, 7, 10, 20},
        {{0, 0, 1, 2, 0, 1, 2, MIRAGE_SITE_INTEGER, MIRAGE_EQUAL, 32, MIRAGE_SITE_CONSTANT},
         {0, 1, 3, 2, 1, 1, 3, MIRAGE_SITE_INTEGER, MIRAGE_LESS, 32,
          MIRAGE_SITE_CONSTANT | MIRAGE_SITE_HOISTED},
         {0, 2, 5, 3, 2, 1, 4, MIRAGE_SITE_SWITCH, MIRAGE_EQUAL, 32, 0}},
        {{5, 1, 1, 0x666, 0}, {5, 1, 9, HASH_OF_G, 8}},
        {{0, 2, 0, edge},
         {0, 0, 0, edge},
         {2, 2, 1, edge},
         {0, 0, 0, edge},
         {5, 3, 0, edge},
         {0, 0, 0, MIRAGE_COUNTER_NEVER},
         {0, 0, 0, edge},
         {0, 0, 0, edge},
         {0, 0, 0, edge},
         {0, 0, 0, MIRAGE_COUNTER_TABLE},
         {0, 0, 0, MIRAGE_COUNTER_TABLE}},
        {1, 2, 3, 4, HASH_OF_G, 5, 6, 7},
        "\0a.c\0f"};
}

static inline bool add_table(Program *program, const Table *table, size_t size) {
    MiragePlacement placement = {4096, 8192, 0, TABLE_COUNTERS, 0, TABLE_SITES};
    return program_add(program, (Bytes){(const uint8_t *)table, size}, &placement, &(Error){0});
}

#define HIT(counter, count) ((Hit)(counter) << 8 | (count))
#define TRACE(...) ((Trace){(const Hit[]){__VA_ARGS__}, COUNT_OF(((const Hit[]){__VA_ARGS__}))})

#endif
