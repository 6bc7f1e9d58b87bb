#include "record.h"

#include <assert.h>

/* Trusts the digit after the tag to say where the value is. */
int record_parse(const uint8_t *data, size_t size) {
    if (size < 2 || data[0] != 'R' || data[1] < '0' || data[1] > '9')
        return -1;
    return data[2 + data[1] - '0'];
}

size_t record_count(const uint8_t *data, size_t size) {
    assert(size <= 32); /* as count.options promises */
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        if (data[i] == 'R')
            count++;
    return count;
}
