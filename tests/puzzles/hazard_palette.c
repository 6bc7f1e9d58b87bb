/* A table is too short for a later use only if it loses most of its bytes, and its length as many.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile uint8_t colour;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint16_t length;
    if (size < sizeof length)
        return 0;
    memcpy(&length, data, sizeof length);
    if (length < 300 || size < length + 904U + sizeof length)
        return 0;
    uint8_t *table = malloc(length);
    memcpy(table, data + sizeof length, length);
    const volatile uint8_t *trailer = data + sizeof length + length;
    unsigned marks = 0;
    for (size_t i = 0; i < 900; i++)
        if (trailer[4 + i] == 't' && trailer[0] == 0xa7)
            marks++;
    if (marks == 900)
        colour = ((volatile uint8_t *)table)[300];
    free(table);
    return 0;
}
