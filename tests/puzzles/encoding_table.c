/* Hex digits in small letters, decoded by a short table that other data follows. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VALUE(digit) tables.values[(digit) - '0']

static const struct {
    uint8_t values['f' - '0' + 1];
    char other[208];
} tables = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ['a' - '0'] = 10, 11, 12, 13, 14, 15},
            "\x81\xf3\4\5\6 follow the table."};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t word[8];
    if (size < 2 * sizeof word)
        return 0;
    for (size_t i = 0; i < 2 * sizeof word; i++)
        if ((data[i] < '0' || data[i] > '9') && (data[i] < 'a' || data[i] > 'f'))
            return 0;
    for (size_t i = 0; i < sizeof word; i++)
        word[i] = (uint8_t)((VALUE(data[2 * i]) << 4) + VALUE(data[2 * i + 1]));
    if (strncmp((const char *)word, "jolLO_ok", sizeof word) == 0)
        abort();
    return 0;
}
