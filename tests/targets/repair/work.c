#define _GNU_SOURCE
#include "work.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

_Thread_local uint64_t work_tally = 7;

APART static uint64_t by_table(uint8_t byte, uint64_t value) {
    switch (byte % 8) {
    case 0:
        return value * 3;
    case 1:
        return value >> 3;
    case 2:
        work_tally += value;
        return 2;
    case 3:
        return value ^ work_tally;
    case 4:
        return value / (byte | 1);
    case 5:
        return ~value;
    case 6:
        return value % 1009;
    default:
        return value + 77;
    }
}

/* A sparse switch becomes compares whose flags serve several branches. */
APART static uint64_t by_search(int value, uint64_t other) {
    switch (value) {
    case 3:
        return other * 5;
    case 40:
        return other >> 1;
    case 97:
        return other / 3;
    case 150:
        return other - 9;
    case 210:
        return other % 13;
    case 1000:
        return other * other;
    default:
        return other;
    }
}

/* A leaf that keeps an array in the red zone, and values in every register. */
APART static uint64_t crowded(const uint8_t *data, size_t size) {
    volatile uint64_t zone[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12;
    for (size_t at = 0; at + 3 < size; at++) {
        if (data[at] > 60 && data[at + 1] < 200 && data[at + 3] != 7)
            zone[at % 8] += a ^ l;
        a += b, b ^= c, c += d, d ^= e, e += f, f ^= g;
        g += h, h ^= i, i += j, j ^= k, k += l, l ^= data[at] + a;
    }
    return a + b + c + d + e + f + g + h + i + j + k + l + zone[0] + zone[3] + zone[7];
}

APART static uint64_t floating(const uint8_t *data, size_t size) {
    double sum = 0.5;
    long double product = 1;
    for (size_t at = 0; at + 2 < size; at++) {
        if (data[at] > 100 && data[at + 2] > 50)
            product *= 1.0L + data[at] / 4096.0L;
        sum += sum > 900 ? -data[at] : data[at] * 0.75;
    }
    return (uint64_t)(int64_t)(sum * 16) + (uint64_t)(product * 1000);
}

typedef uint32_t Lanes __attribute__((vector_size(32)));

APART __attribute__((target("avx2"))) static uint64_t wide(const uint8_t *data, size_t size) {
    Lanes lanes = {1, 2, 3, 4, 5, 6, 7, 8};
    volatile uint64_t seen = 0;
    for (size_t at = 0; at + 2 < size; at++) {
        lanes = lanes * 3 + data[at];
        if (data[at] > 90 && data[at + 2] < 170)
            seen++;
    }
    return seen + lanes[1] + lanes[7];
}

APART static uint64_t variadic(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += va_arg(arguments, double);
    va_end(arguments);
    return (uint64_t)sum;
}

static Work *volatile const table[] = {crowded, floating};

uint64_t work_compute(const uint8_t *data, size_t size) {
    uint64_t digest = table[0] == crowded && table[1] == floating;
    for (size_t at = 0; at < size; at++)
        digest = digest * 31 + by_search(data[at], by_table(data[at], digest));
    digest += table[0](data, size) + table[1](data, size);
    if (__builtin_cpu_supports("avx2"))
        digest += wide(data, size);
    return digest + variadic((int)(size % 4), 1.5, 20.5, 300.5) + work_tally;
}

static int compare_bytes(const void *a, const void *b) {
    return *(const uint8_t *)a - *(const uint8_t *)b;
}

APART static void leap(jmp_buf *target, const uint8_t *data, size_t size) {
    if (size > 2 && data[0] > 128 && data[2] > 64)
        longjmp(*target, data[0]); /* NOLINT(cert-err52-cpp) */
}

uint64_t work_libc(const uint8_t *data, size_t size) {
    uint8_t sorted[size + 1];
    memcpy(sorted, data, size);
    sorted[size] = 0;
    qsort(sorted, size + 1, 1, compare_bytes);
    jmp_buf target;
    if (setjmp(target) == 0) {
        leap(&target, data, size);
        return sorted[size / 2];
    }
    return 1000U + sorted[size / 3];
}

Work *work_address(void) {
    return work_compute;
}

APART void work_trace(const uint8_t *data, size_t size, const char *names[2]) {
    void *frames[2] = {0};
    if (size > 5 && data[0] == 1 && data[2] == 2 && data[5] == 3)
        abort();
    backtrace(frames, 2);
    for (int i = 0; i < 2; i++) {
        Dl_info info = {0};
        names[i] = dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "?";
    }
}
