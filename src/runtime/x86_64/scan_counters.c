/* Finding and judging are separate loops so that neither has a branch that depends on the data. */
#include "runtime/x86_64/scan_counters.h"

#include "abi/bucket.h"

#include <immintrin.h>
#include <string.h>

#define AVX512 __attribute__((target("avx512f,avx512bw")))
#define AVX2 __attribute__((target("avx2")))

/* A count's bucket by its high four bits, or by its low four if the high ones are zero. Any entry
 * of the first table but the zero exceeds all of the second, so the greater is the right one. */
#define HIGH_BUCKETS                                                                               \
    _mm_setr_epi8(0, 32, 64, 64, 64, 64, 64, 64, -128, -128, -128, -128, -128, -128, -128, -128)
#define LOW_BUCKETS _mm_setr_epi8(0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16)

static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512bw");
}

AVX512 static size_t find_avx512(const uint8_t *counters, size_t size, uint32_t *lines) {
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < size; at += SCAN_LINE) {
        __m512i line = _mm512_load_si512(counters + at);
        lines[count] = (uint32_t)at;
        count += _mm512_test_epi32_mask(line, line) != 0;
    }
    return count;
}

AVX512 static bool judge_avx512(const uint8_t *counters, const uint8_t *known,
                                const uint32_t *lines, size_t count, uint32_t *hits) {
    const __m512i high = _mm512_broadcast_i32x4(HIGH_BUCKETS), nibble = _mm512_set1_epi8(15);
    const __m512i low = _mm512_broadcast_i32x4(LOW_BUCKETS), zero = _mm512_setzero_si512();
    __m512i sums = zero, unknown = zero;
    for (size_t i = 0; i < count; i++) {
        __m512i line = _mm512_load_si512(counters + lines[i]);
        __m512i buckets =
            _mm512_max_epu8(_mm512_shuffle_epi8(high, _mm512_srli_epi16(line, 4) & nibble),
                            _mm512_shuffle_epi8(low, line & nibble));
        unknown |= buckets & ~_mm512_load_si512(known + lines[i]);
        sums += _mm512_sad_epu8(line, zero);
    }
    *hits += (uint32_t)_mm512_reduce_add_epi64(sums);
    return _mm512_test_epi32_mask(unknown, unknown) != 0;
}

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2");
}

AVX2 static size_t find_avx2(const uint8_t *counters, size_t size, uint32_t *lines) {
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < size; at += SCAN_LINE) {
        const __m256i *halves = (const __m256i *)(counters + at);
        __m256i line = halves[0] | halves[1];
        lines[count] = (uint32_t)at;
        count += !_mm256_testz_si256(line, line);
    }
    return count;
}

AVX2 static bool judge_avx2(const uint8_t *counters, const uint8_t *known, const uint32_t *lines,
                            size_t count, uint32_t *hits) {
    const __m256i high = _mm256_broadcastsi128_si256(HIGH_BUCKETS), nibble = _mm256_set1_epi8(15);
    const __m256i low = _mm256_broadcastsi128_si256(LOW_BUCKETS), zero = _mm256_setzero_si256();
    __m256i sums = zero, unknown = zero;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = lines[i]; at < lines[i] + SCAN_LINE; at += sizeof(__m256i)) {
            __m256i half = *(const __m256i *)(counters + at);
            __m256i buckets =
                _mm256_max_epu8(_mm256_shuffle_epi8(high, _mm256_srli_epi16(half, 4) & nibble),
                                _mm256_shuffle_epi8(low, half & nibble));
            unknown |= buckets & ~*(const __m256i *)(known + at);
            sums += _mm256_sad_epu8(half, zero);
        }
    }
    *hits += (uint32_t)(sums[0] + sums[1] + sums[2] + sums[3]);
    return !_mm256_testz_si256(unknown, unknown);
}

static bool always(void) {
    return true;
}

static size_t find_portable(const uint8_t *counters, size_t size, uint32_t *lines) {
    size_t count = 0;
    for (size_t at = 0; at < size; at += SCAN_LINE) {
        uint64_t any = 0;
        for (size_t i = 0; i < SCAN_LINE; i += sizeof any) {
            uint64_t word;
            memcpy(&word, counters + at + i, sizeof word);
            any |= word;
        }
        lines[count] = (uint32_t)at;
        count += any != 0;
    }
    return count;
}

static bool judge_portable(const uint8_t *counters, const uint8_t *known, const uint32_t *lines,
                           size_t count, uint32_t *hits) {
    unsigned unknown = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = lines[i]; at < lines[i] + SCAN_LINE; at++) {
            unknown |= mirage_bucket(counters[at]) & ~(unsigned)known[at];
            sum += counters[at];
        }
    }
    *hits += sum;
    return unknown != 0;
}

const Scanner mirage_scan_counters_versions[SCANNER_COUNT] = {
    {"AVX-512", has_avx512, find_avx512, judge_avx512},
    {"AVX2", has_avx2, find_avx2, judge_avx2},
    {"portable", always, find_portable, judge_portable},
};

const Scanner *mirage_scan_counters_best(void) {
    __builtin_cpu_init();
    const Scanner *scanner = mirage_scan_counters_versions;
    while (!scanner->available())
        scanner++;
    return scanner;
}
