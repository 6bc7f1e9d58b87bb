/* Lays out the map as AFL++ 5's runtime does, with TABLES bytes behind the counters. Each time that
 * guards are numbered it does so anew, which loses IJON's tables. A build with LTO has its last
 * index from the start. Prints the map's size, and the counters that a run has hit. */
#include <stdint.h>
#include <stdio.h>

#ifndef TABLES
#define TABLES 0U
#endif
#ifndef LAST_INDEX
#define LAST_INDEX 0U
#endif
#define BUG_MAP 65536U

static uint8_t map[1U << 17];
static volatile uint32_t tables = TABLES; /* or the compiler would run the constructor itself */

/* NOLINTBEGIN(bugprone-reserved-identifier): AFL++'s names */
uint8_t *__afl_area_ptr = map;
uint32_t __afl_final_loc = LAST_INDEX, __afl_map_size = 65536, __afl_cov_map_size;
extern uint32_t __start___sancov_guards[], __stop___sancov_guards[];

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, const uint32_t *stop) {
    while (start < stop)
        *start++ = ++__afl_final_loc;
    __afl_cov_map_size = __afl_final_loc + 1;
    __afl_map_size = __afl_cov_map_size + tables;
    tables = tables == BUG_MAP ? tables : 0;
}

__attribute__((constructor)) void __afl_auto_early(void) {
    __sanitizer_cov_trace_pc_guard_init(__start___sancov_guards,
                                        LAST_INDEX ? NULL : __stop___sancov_guards);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void choose(int way);

int main(void) {
    choose(1);
    printf("%u:", __afl_map_size);
    for (uint32_t i = 0; i < sizeof map; i++)
        if (map[i])
            printf(" %u=%u", i, map[i]);
    return 0;
}
