/* Numbers as text, parsed by loops that accept only digits. */
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    const uint8_t *next, *end;
} Cursor;

static int accept(Cursor *cursor, uint8_t wanted) {
    if (cursor->next == cursor->end || *cursor->next != wanted)
        return 0;
    cursor->next++;
    return 1;
}

static uint32_t decimal(Cursor *cursor) {
    uint32_t value = 0;
    while (cursor->next < cursor->end && *cursor->next >= '0' && *cursor->next <= '9')
        value = value * 10 + (*cursor->next++ - '0');
    return value;
}

static uint32_t hexadecimal(Cursor *cursor) {
    uint32_t value = 0;
    for (; cursor->next < cursor->end; cursor->next++) {
        uint8_t c = *cursor->next;
        if (c >= '0' && c <= '9')
            value = value << 4 | (c - '0');
        else if (c >= 'a' && c <= 'f')
            value = value << 4 | (c - 'a' + 10);
        else
            break;
    }
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor cursor = {data, data + size};
    if (decimal(&cursor) != 8675309 || !accept(&cursor, ':'))
        return 0;
    if (hexadecimal(&cursor) != 0xfa57c0de || !accept(&cursor, ':'))
        return 0;
    uint32_t year = decimal(&cursor);
    if (year > 1900000 && year < 1900400 && year % 400 == 123)
        abort();
    return 0;
}
