/* Moves the bytes of a 64-byte input through every kind of instruction. */
#include "taint_see.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t Bytes16 __attribute__((vector_size(16)));
typedef uint32_t Words4 __attribute__((vector_size(16)));

typedef struct Pair {
    uint64_t low, high;
} Pair;

typedef struct Large {
    uint8_t bytes[40];
} Large;

static const uint16_t squares[256] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, [255] = 7};
static const struct {
    const char *name;
    uint32_t size;
} kinds[4] = {{"a", 3}, {"b", 5}, {"c", 8}, {"d", 13}};

static uint32_t word_at(const uint8_t *data) {
    uint32_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

APART void scalars(const uint8_t *data, size_t size) {
    SEE(size);                                              // length
    SEE(data[3]);                                           // 3
    SEE(word_at(data + 4));                                 // 4-7
    SEE(word_at(data + 8) >> 16);                           // 10 11
    SEE(word_at(data + 12) & 0xff00);                       // 13
    SEE(__builtin_bswap32(word_at(data + 16)) >> 24);       // 16
    SEE((int8_t)data[20] * 3 + data[22] / 5);               // 20 22
    SEE(__builtin_rotateleft32(word_at(data), 8) & 0xffff); // 0 3
    SEE(__builtin_elementwise_max(data[1], data[2]));       // 1 2
    SEE(__builtin_popcount(data[9]));                       // 9
    SEE(data + data[5] + 2);                                // 5
    SEE(squares[data[6]]);                                  // 6
    SEE(kinds[data[7] % 4].size);                           // 7
    SEE_REAL(data[8] * 0.5 + (float)data[9]);               // 8 9
    uint32_t sum;
    SEE(__builtin_add_overflow(word_at(data), data[30], &sum));        // 0-3 30
    SEE(((unsigned __int128)data[24] << 64 | data[25]) / (never | 1)); // 24 25
    SEE_REAL((double)((long double)data[26] / 3));                     // 26
}

APART void memory(const uint8_t *data) {
    static volatile union {
        uint64_t whole;
        uint16_t parts[4];
        uint8_t bytes[8];
    } cell;
    cell.whole = (uint64_t)word_at(data) << 16;
    SEE(cell.parts[1]); // 0 1
    SEE(cell.parts[3]); // none
    cell.bytes[3] = data[40];
    cell.bytes[4] = 2;
    SEE(cell.whole); // 0 3 40

    static uint8_t copy[3 * 4096];
    memcpy(copy + 4090, data, 64 + matches);
    memmove(copy + 4093, copy + 4090, 64 + matches);
    SEE(word_at(copy + 4094)); // 1-4
    memset(copy, data[9], 8192 + matches);
    SEE(copy[5000]); // 9
    memset(copy, 9, 8192 + matches);
    SEE(copy[5000]); // none

    static _Atomic uint8_t shared;
    shared = data[11];
    SEE(__c11_atomic_exchange(&shared, data[12], __ATOMIC_SEQ_CST)); // 11
    SEE(shared++);                                                   // 12
}

APART void add_all(uint8_t *restrict sums, const uint8_t *restrict data, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] = data[i] + data[i + 32];
}

APART void keep_odd(uint32_t *restrict kept, const uint32_t *restrict words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (words[i] >> 8 & 1)
            kept[i] = words[i];
}

APART Bytes16 reverse(Bytes16 bytes) {
    return __builtin_shufflevector(bytes, bytes, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1,
                                   0);
}

APART void vectors(const uint8_t *data) {
    Bytes16 bytes;
    memcpy(&bytes, data, sizeof bytes);
    SEE(reverse(bytes + 1)[2]);                      // 13
    SEE(((Words4)reverse(bytes) >> 8)[1]);           // 8-10
    SEE(__builtin_reduce_add((Words4)bytes & 0xff)); // 0 4 8 12
    uint8_t sums[32] = {0};
    add_all(sums, data, 32 + matches);
    SEE(sums[17]); // 17 49
    uint32_t words[64] = {0}, kept[64] = {0};
    memcpy(words, data, 64);
    keep_odd(kept, words, 64 + matches);
    SEE(kept[2]);  // 8-11
    SEE(kept[20]); // none
}

APART Pair swap(Pair pair) {
    return (Pair){pair.high, pair.low};
}

APART int from_copy(Large large) {
    return large.bytes[33];
}

APART int eighth(int a, int b, int c, int d, int e, int f, int g, int h) {
    return a + b + c + d + e + f + g ? h : 0;
}

APART int twice(int value) {
    return 2 * value;
}

APART int twice_by_tail(int value) {
    __attribute__((musttail)) return twice(value + 1);
}

APART double variadic(int skipped, ...) {
    va_list list;
    va_start(list, skipped);
    while (skipped--)
        (void)va_arg(list, int);
    double result = va_arg(list, int);
    result += va_arg(list, double);
    va_end(list);
    return result;
}

APART int zero(void) {
    return (int)matches;
}

static jmp_buf way_out;

APART void leave(int value) {
    longjmp(way_out, value + 1);
}

static int by_value(const void *a, const void *b) {
    return *(const uint8_t *)a - *(const uint8_t *)b;
}

APART void calls(const uint8_t *data) {
    SEE(swap((Pair){data[1], data[2]}).low); // 2
    Large large;
    memcpy(&large, data + 2, sizeof large);
    SEE(from_copy(large));                     // 35
    SEE(eighth(1, 2, 3, 4, 5, 6, 7, data[4])); // 4
    SEE(twice_by_tail(data[5]));               // 5
    int (*volatile pointer)(int) = twice;
    SEE(pointer(data[6]));                                           // 6
    SEE_REAL(variadic(1, data[7], data[8], (double)data[9]));        // 8 9
    SEE_REAL(variadic(7, 0, 0, 0, 0, 0, 0, data[7], data[10], 1.0)); // 10
    SEE_REAL(variadic(1, 0, 8, 9.0));                                // none
    SEE(pointer(data[0]));                                           // 0
    SEE(zero());                                                     // none
    if (!setjmp(way_out))
        leave(data[12]);
    SEE(twice(data[13])); // 13

    uint8_t sorted[2] = {data[21], data[20]};
    qsort(sorted, 2, 1, by_value);
    SEE(sorted[0]); // 20

    /* What uninstrumented code overwrites loses its label. */
    explicit_bzero(sorted, 2);
    SEE(sorted[0]); // none
}

APART void assembly(const uint8_t *data) {
    uint32_t word = data[14];
    __asm__("notl %0" : "+r"(word));
    SEE(word);                                    // 14
    SEE(*(const volatile uint64_t __seg_fs *)16); // none
    __asm__ goto("jmp %l0" : : : : done);
    abort();
done:
    SEE(data[15]); // 15
}

APART void through_file(const uint8_t *data, size_t size) {
    FILE *file = tmpfile();
    if (!file)
        return;
    if (fwrite(data, 1, size, file) == size && fseek(file, 60, SEEK_SET) == 0)
        SEE(getc(file)); // 60
    fclose(file);
}

static void *in_thread(void *data) {
    SEE(((const uint8_t *)data)[50]); // 50
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 64)
        return 0;
    scalars(data, size);
    memory(data);
    vectors(data);
    calls(data);
    assembly(data);
    through_file(data, size);
    pthread_t thread;
    if (pthread_create(&thread, NULL, in_thread, (void *)data) == 0)
        pthread_join(thread, NULL);
    return 0;
}
