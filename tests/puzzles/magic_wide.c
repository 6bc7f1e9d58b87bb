/* Numbers of more than 64 bits. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Record {
    unsigned __int128 id, serial;
    long double low, exact;
} Record;

#define WIDE(upper, lower) ((unsigned __int128)(upper) << 64 | (lower))

__attribute__((noinline)) static void check(const Record *record) {
    unsigned __int128 id = record->id;
    if (id != WIDE(0x1122334455667788U, 0x99aabbccddeeff01U))
        return;
    if (record->serial <= WIDE(0x5151515151515151U, 1000) ||
        record->serial >= WIDE(0x5151515151515151U, 1010))
        return;
    if (record->low > 7654.25L && record->low < 7654.5L && record->exact == -0.1L)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Record record;
    if (size >= sizeof record)
        check(memcpy(&record, data, sizeof record));
    return 0;
}
