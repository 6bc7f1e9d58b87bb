/* Unsigned integers of 1 to 8 bytes, in either byte order and at any alignment. */
#ifndef MIRAGE_BASE_NUMBER_H
#define MIRAGE_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t number_read(const uint8_t *bytes, size_t width, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[big_endian ? i : width - 1 - i];
    return value;
}

/* Drops the bytes of `value` that do not fit. */
static inline void number_write(uint8_t *bytes, size_t width, bool big_endian, uint64_t value) {
    for (size_t i = 0; i < width; i++, value >>= 8)
        bytes[big_endian ? width - 1 - i : i] = (uint8_t)value;
}

#endif
