/* Integers and floats of 1 to 64 bits, held zero-extended in 64. */
#ifndef MIRAGE_TAINTLOG_BITS_H
#define MIRAGE_TAINTLOG_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t bits_mask(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline uint64_t bits_sign(unsigned bits) {
    return UINT64_C(1) << ((bits - 1) & 63);
}

/* The position above the highest set bit: 0 for 0. */
static inline unsigned bits_width(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* The position of the lowest set bit: 64 for 0. */
static inline unsigned bits_lowest(uint64_t value) {
    return value ? (unsigned)__builtin_ctzll(value) : 64;
}

/* The highest set bit and all below it: those from which a carry can reach it. */
static inline uint64_t bits_smear(uint64_t value) {
    return bits_mask(bits_width(value));
}

static inline uint64_t bits_left(uint64_t value, uint64_t count) {
    return count < 64 ? value << count : 0;
}

static inline uint64_t bits_right(uint64_t value, uint64_t count) {
    return count < 64 ? value >> count : 0;
}

static inline uint64_t bits_rotate(uint64_t value, uint64_t count, unsigned bits) {
    count %= bits;
    value &= bits_mask(bits);
    return (value << count | bits_right(value, bits - count)) & bits_mask(bits);
}

static inline uint64_t bits_swap(uint64_t value, unsigned bits) {
    return __builtin_bswap64(value) >> ((64 - bits) & 63);
}

static inline int64_t bits_signed(uint64_t value, unsigned bits) {
    unsigned spare = (64 - bits) & 63;
    return (int64_t)(value << spare) >> spare;
}

static inline uint64_t bits_magnitude(uint64_t value, unsigned bits) {
    return (value & bits_sign(bits) ? -value : value) & bits_mask(bits);
}

/* Modulo 2^64. Each Newton step doubles the bits that are right, from three. */
static inline uint64_t bits_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    for (int step = 0; step < 5; step++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

/* A float has 32 bits; any other width is taken for a double. */
static inline double bits_to_real(uint64_t value, unsigned bits) {
    uint32_t low = (uint32_t)value;
    float narrow;
    double wide;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&wide, &value, sizeof wide);
    return bits == 32 ? narrow : wide;
}

static inline uint64_t bits_from_real(double real, unsigned bits) {
    float narrow = (float)real;
    uint32_t low;
    uint64_t wide;
    memcpy(&low, &narrow, sizeof low);
    memcpy(&wide, &real, sizeof wide);
    return bits == 32 ? low : wide;
}

/* Rounds towards zero, and gives what x86 does where C leaves it undefined. */
static inline uint64_t bits_truncate(double real) {
    if (real >= 0x1p63 && real < 0x1p64)
        return (uint64_t)real;
    return real >= -0x1p63 && real < 0x1p63 ? (uint64_t)(int64_t)real : bits_sign(64);
}

/* How a value's bits are read. */
typedef enum Order {
    ORDER_UNSIGNED,
    ORDER_SIGNED,
    ORDER_REAL
} Order;

/* A value's place among all those of its width, from the lowest up. */
static inline uint64_t bits_rank(uint64_t value, unsigned bits, Order order) {
    if (order == ORDER_REAL && value & bits_sign(bits))
        return ~value & bits_mask(bits);
    return (order == ORDER_UNSIGNED ? value : value ^ bits_sign(bits)) & bits_mask(bits);
}

static inline uint64_t bits_unrank(uint64_t rank, unsigned bits, Order order) {
    if (order == ORDER_REAL && !(rank & bits_sign(bits)))
        return ~rank & bits_mask(bits);
    return (order == ORDER_UNSIGNED ? rank : rank ^ bits_sign(bits)) & bits_mask(bits);
}

#endif
