/* A small parser whose bug one mutation in a few will hit: a record of an unknown type. BUG is what
 * happens then. With -DHARNESS it is a harness, and otherwise it reads standard input. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef BUG
#define BUG return
#endif

static volatile unsigned sink;

static __attribute__((noinline)) void parse(const uint8_t *data, size_t size) {
    for (size_t at = 0; at + 4 <= size && at < 64; at += 4) {
        if (data[at] >= 0x80) {
            BUG;
        }
        for (unsigned round = 0; round < 500; round++)
            sink = sink * 31 + data[at + round % 4];
        if (data[at + 1] == 'x')
            sink++;
        else if (data[at + 2] < data[at + 3])
            sink += 2;
    }
}

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse(data, size);
    return 0;
}
#else
int main(void) {
    uint8_t data[64];
    ssize_t size = read(STDIN_FILENO, data, sizeof data);
    parse(data, size < 0 ? 0 : (size_t)size);
    return 0;
}
#endif
