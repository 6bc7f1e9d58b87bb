/* Turns what a program says about its own progress into states: the hooks behind IJON's macros,
 * which cc/include/mirage-ijon.h calls, and libFuzzer's extra counters. */
#ifndef MIRAGE_RUNTIME_STATE_ANNOTATIONS_H
#define MIRAGE_RUNTIME_STATE_ANNOTATIONS_H

#include <stdint.h>

/* The linker defines these if the program has such counters. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern uint8_t __start___libfuzzer_extra_counters[] __attribute__((weak));
extern uint8_t __stop___libfuzzer_extra_counters[] __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

/* Before and after each call of a harness that has them. */
void mirage_annotations_clear_counters(void);
void mirage_annotations_read_counters(void);

/* After a run of the phantom, while its counters are still there. */
void mirage_annotations_end(void);

#endif
