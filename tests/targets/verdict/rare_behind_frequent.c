/* A harness in which every input that misses the rare bug's comparison has the frequent bug. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *volatile nowhere;

__attribute__((noinline)) static void read_extension(uint32_t tag) {
    if (tag == 0x8badbeef) {
        fputs("rare bug\n", stderr);
        *nowhere = 1;
    }
}

__attribute__((noinline)) static void finish_extension(void) {
    fputs("frequent bug\n", stderr);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 8 || data[0] < 0x80)
        return 0;
    uint32_t tag;
    memcpy(&tag, data + 4, sizeof tag);
    read_extension(tag);
    finish_extension();
    return 0;
}
