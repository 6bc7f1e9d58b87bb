/* Fails in the way that its input's first byte names. Reads a file or standard input, or with
 * -DHARNESS is a harness. With -DFIXED, 's' does harm only in inputs of over 4 bytes. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int sink, zero;
static int *volatile nowhere;
static char *volatile block;

static inline __attribute__((always_inline)) void store_inlined(int *place) {
    *place = 1; /* the faulting line */
}

static APART void write_null(void) {
    store_inlined(nowhere); /* the calling line */
    sink++;
}

static APART void read_null(void) {
    sink = *nowhere;
}

static APART void shout_and_abort(void) {
    fputs("\033[2Jlast words \xff\n", stderr);
    abort();
}

static APART void spin(void) {
    for (;;)
        sink++;
}

static APART void hoard(void) {
    for (;;) {
        block = malloc(1 << 20);
        memset(block, 1, 1 << 20);
    }
}

static APART void recurse(int depth) {
    if (depth != -1)
        recurse(depth + 1);
    sink++;
}

static APART void overflow_heap(size_t size) {
    block = malloc(size);
    memset(block, 0, size + 1);
    free(block);
}

static APART void fail(const uint8_t *data, size_t size) {
    static int runs;
    runs++;
    switch (size ? data[0] : 0) {
    case 's':
#ifdef FIXED
        if (size <= 4)
            break;
#endif
        write_null();
        break;
    case 'r':
        read_null();
        break;
    case 'a':
        shout_and_abort();
        break;
    case 'e':
        assert(size == 0);
        break;
    case 'd':
        sink = (int)size / zero;
        break;
    case 'h':
        spin();
        break;
    case 'm':
        hoard();
        break;
    case 'o':
        recurse(0);
        break;
    case 'b':
        overflow_heap(size);
        break;
    case 'z':
        usleep(100000);
        break;
    case '~': /* only after another input in the same process */
        if (runs > 1)
            abort();
        break;
    }
    sink++;
}

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fail(data, size);
    return 0;
}
#else
int main(int argc, char **argv) {
    uint8_t data[64];
    const char *path = argc > 1 ? argv[argc - 1] : NULL;
    FILE *file = path ? fopen(path + (strncmp(path, "--in=", 5) == 0 ? 5 : 0), "rb") : stdin;
    if (!file)
        return 1;
    size_t size = fread(data, 1, sizeof data, file);
    if (path)
        fclose(file);
    fail(data, size);
    return sink == -1;
}
#endif
