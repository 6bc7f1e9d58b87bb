/* Reads counters a cache line at a time, with the widest vectors that the processor has. */
#ifndef MIRAGE_RUNTIME_X86_64_SCAN_COUNTERS_H
#define MIRAGE_RUNTIME_X86_64_SCAN_COUNTERS_H

#include "runtime/base/runtime.h"

#define SCAN_LINE 64U

/* Both arrays that these take are aligned to a line. Lines are named by their offsets. */
typedef struct Scanner {
    const char *name;
    bool (*available)(void);
    /* Lists the lines within `size` bytes that are not all zero, and returns their number.
     * `lines` has room for all lines and one more. */
    size_t (*find)(const uint8_t *counters, size_t size, uint32_t *lines);
    /* Adds the lines' counters to `hits`. Returns whether one is in a bucket that is not known. */
    bool (*judge)(const uint8_t *counters, const uint8_t *known, const uint32_t *lines,
                  size_t count, uint32_t *hits);
} Scanner;

/* Fastest first. The last is always available. */
#define SCANNER_COUNT 3U
extern const Scanner mirage_scanners[SCANNER_COUNT];

const Scanner *mirage_best_scanner(void);

#endif
