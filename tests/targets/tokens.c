/* A harness with some coverage to find. With -DPASSWORD it aborts on an input that holds a word
 * which only a dictionary can supply. */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>

static volatile unsigned counts[8];

static void classify(uint8_t byte, unsigned *depth) {
    if (byte == '(')
        counts[0] = ++*depth;
    else if (byte == ')' && *depth)
        counts[1] = --*depth;
    else if (isdigit(byte))
        counts[2] += *depth > 2 ? counts[5]++ : 1;
    else if (isalpha(byte))
        counts[3] += *depth > 1 ? counts[6]++ : 1;
    else if (isspace(byte))
        counts[4]++;
}

static uint64_t hash(const uint8_t *data, size_t size) {
    uint64_t value = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        value = (value ^ data[i]) * 0x100000001b3U;
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned depth = 0;
    for (size_t i = 0; i < size && i < 64; i++) {
        classify(data[i], &depth);
        if (i + 8 <= size && hash(data + i, 8) == hash((const uint8_t *)"se\r\nsame", 8)) {
#ifdef PASSWORD
            abort();
#endif
        }
    }
    return 0;
}
