/* One entry of a table of pointers is missing, and only a wide field leads to it. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char name[] = "name";
const char *names[256] = {name, name, NULL, name};
static volatile char letter;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t field;
    if (size < 16)
        return 0;
    memcpy(&field, data + 3, sizeof field);
    uint32_t kind = (field ^ 0x61616161) * 0x9e3779b1U;
    kind = kind < 3 ? kind : 3;
    letter = *names[kind];
    return 0;
}
