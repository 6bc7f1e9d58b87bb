/* A harness that fails in each way that libFuzzer knows, for an input of "!" and a letter. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *volatile sink;

static void hoard(void) {
    for (;;) {
        void **block = malloc(1 << 20);
        memset(block, 1, 1 << 20);
        *block = sink;
        sink = block;
    }
}

static int fail(const uint8_t *data, size_t size) {
    switch (data[1]) {
    case 'A':
        abort();
    case 'B':
        sink = malloc(300 << 20);
        free(sink);
        break;
    case 'E':
        exit(3);
    case 'L':
        sink = malloc(9);
        sink = NULL;
        break;
    case 'M':
        hoard();
        break;
    case 'O':
        return data[size] == 1;
    case 'P':
        puts("to output");
        fputs("to errors\n", stderr);
        break;
    case 'T':
        for (;;)
            sink = NULL;
    case 'W':
        *(volatile uint8_t *)data = 0;
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return size >= 2 && data[0] == '!' ? fail(data, size) : 0;
}
