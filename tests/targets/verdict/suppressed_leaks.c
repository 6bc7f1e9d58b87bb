/* A harness that suppresses its known leaks, and has another if the input starts with 'L'. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *volatile last;

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
const char *__lsan_default_suppressions(void) {
    return "leak:vendor_start\n";
}

/* Twelve known leaks, each larger than the real one. */
#define FOUR last = malloc(100), last = malloc(200), last = malloc(300), last = malloc(400)
static void vendor_start(void) {
    FOUR, FOUR, FOUR;
}

static void read_label(void) {
    last = malloc(8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    vendor_start();
    if (size && data[0] == 'L')
        read_label();
    last = NULL;
    return 0;
}
