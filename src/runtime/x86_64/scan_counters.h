/* Reads counters a cache line at a time, with the widest vectors that the processor has. */
#ifndef MIRAGE_RUNTIME_X86_64_SCAN_COUNTERS_H
#define MIRAGE_RUNTIME_X86_64_SCAN_COUNTERS_H

#include <emmintrin.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
extern const Scanner mirage_scan_counters_versions[SCANNER_COUNT];

const Scanner *mirage_scan_counters_best(void);

/* A bit for each of the line's counters that is not zero. */
static inline uint64_t mirage_scan_counters_hit(const uint8_t *line) {
    uint64_t zeros = 0;
    for (size_t at = 0; at < SCAN_LINE; at += sizeof(__m128i)) {
        __m128i part = _mm_cmpeq_epi8(*(const __m128i *)(line + at), _mm_setzero_si128());
        zeros |= (uint64_t)(unsigned)_mm_movemask_epi8(part) << at;
    }
    return ~zeros;
}

#endif
