/* Searches memory for a byte, sixteen at a time. */
#ifndef MIRAGE_RUNTIME_X86_64_FIND_BYTE_H
#define MIRAGE_RUNTIME_X86_64_FIND_BYTE_H

#include <emmintrin.h>
#include <stddef.h>
#include <stdint.h>

/* The offset of the first byte that is `one` or `other`, or else `size`. It touches no page that a
 * search byte by byte would not. */
static inline size_t mirage_find_byte(const void *start, size_t size, char one, char other) {
    size_t skipped = (uintptr_t)start % sizeof(__m128i);
    for (size_t at = 0; at < size; at += sizeof(__m128i) - skipped, skipped = 0) {
        __m128i bytes = _mm_load_si128((const __m128i *)((uintptr_t)start + at - skipped));
        __m128i equal = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(one)),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other)));
        unsigned found = (unsigned)_mm_movemask_epi8(equal) >> skipped;
        if (found) {
            at += (size_t)__builtin_ctz(found);
            return at < size ? at : size;
        }
    }
    return size;
}

#endif
