/* Hit counts are judged in eight buckets: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and 128 or more. */
#ifndef MIRAGE_ABI_BUCKET_H
#define MIRAGE_ABI_BUCKET_H

#include <stdint.h>

/* The one bit that stands for the bucket of `count`, or 0 for a count of 0. */
static inline uint8_t mirage_bucket(uint8_t count) {
    if (count < 4)
        return count == 3 ? 4 : count;
    if (count < 32)
        return count < 8 ? 8 : count < 16 ? 16 : 32;
    return count < 128 ? 64 : 128;
}

#endif
