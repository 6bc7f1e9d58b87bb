/* A tar header: its sum is octal text, in a field of fixed width amid the bytes that it covers. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 512)
        return 0;
    unsigned long sum = 0;
    for (int i = 0; i < 512; i++)
        sum += i >= 148 && i < 156 ? ' ' : data[i];
    char field[9] = "";
    memcpy(field, data + 148, 8);
    if (strtoul(field, NULL, 8) != sum)
        return 0;
    if (memcmp(data + 257, "ustar", 5) == 0 && data[156] == 'L' &&
        memcmp(data, "././@Long", 9) == 0)
        abort();
    return 0;
}
