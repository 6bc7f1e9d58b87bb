/* A loop that goes on only while each record follows from the one before. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t expected = 0x1234567, word;
    for (size_t pass = 0; (pass + 1) * sizeof word <= size; pass++) {
        memcpy(&word, data + pass * sizeof word, sizeof word);
        if (word != expected)
            break;
        if (pass == 40)
            abort();
        expected = word * 69069 + 1;
    }
    return 0;
}
