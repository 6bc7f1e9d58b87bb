/* Bugs that take some sorting out, chosen by the input's first byte. Reads the file that it is
 * given or standard input, or with -DHARNESS is a harness. -DFIXED mends the leak of 'l'. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int sink;
static int *volatile nowhere;
static char *volatile block;

static APART void crash_on_needle(void) {
    sink = *nowhere;
}

static APART void crash_on_decoy(void) {
    *nowhere = 1;
}

static APART void crash_in_record(void) {
    nowhere[1] = sink;
}

/* "n...needle...", where the shorter "n!" is another bug. */
static APART void find_needle(const uint8_t *data, size_t size) {
    if (memmem(data, size, "needle", 6))
        crash_on_needle();
    else if (size > 1 && data[1] == '!')
        crash_on_decoy();
    sink++;
}

/* 'R', a length of 16 bits, and that many bytes: an offset, and at that offset "X". Then "END". */
static APART void read_record(const uint8_t *data, size_t size) {
    size_t length = size > 3 ? (size_t)data[1] << 8 | data[2] : size;
    if (length + 6 != size || memcmp(data + 3 + length, "END", 3) != 0)
        return;
    if (data[3] && data[3] < length && data[3 + data[3]] == 'X')
        crash_in_record();
    sink++;
}

static APART void leak_one(void) {
    block = malloc(100);
#ifdef FIXED
    free(block);
#endif
    block = NULL;
}

static APART void leak_other(void) {
    block = malloc(7);
    block = NULL;
}

static APART void leak_slowly(void) {
    block = memset(malloc(1 << 16), 1, 1 << 16);
    block = NULL;
}

static APART void read_past(size_t size) {
    block = calloc(1, size);
    sink = (uint8_t)block[size];
    free(block);
}

static APART void use_uninitialised(void) {
    block = malloc(1);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the bug */
    if (block[0] == 42)
        sink++;
    free(block);
}

static APART void step_one(void) {
    for (int i = 0; i < 20; i++)
        sink++;
}

static APART void step_two(void) {
    for (int i = 0; i < 20; i++)
        sink--;
}

static APART void loop_over_steps(void) {
    for (;;) {
        step_one();
        step_two();
    }
}

static APART void sleep_for_ever(void) {
    for (;;)
        pause();
}

static APART void take_huge_frame(size_t size) {
    /* NOLINTNEXTLINE(clang-analyzer-core.VLASize): the bug */
    volatile char frame[size << 26];
    frame[0] = 1;
    sink = (uint8_t)frame[0];
}

static APART void run_off_the_stack(void) {
    volatile char frame[8] = {0};
    for (size_t i = 0;; i++)
        sink = (uint8_t)frame[i + sink / 256];
}

/* In every other process, by a count that is kept in the file that COUNT_FILE names. */
static APART void fail_by_turns(void) {
    const char *path = getenv("COUNT_FILE");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (!file)
        return;
    fputc('.', file);
    long count = ftell(file);
    fclose(file);
    if (count % 2)
        abort();
}

static APART void dispatch(const uint8_t *data, size_t size) {
    static int runs;
    runs++;
    switch (size ? data[0] : 0) {
    case 'n':
        find_needle(data, size);
        break;
    case 'R':
        read_record(data, size);
        break;
    case 'L':
        leak_other();
        __attribute__((fallthrough));
    case 'l':
        leak_one();
        break;
    case 'g':
        leak_slowly();
        break;
    case 'p':
        read_past(size);
        break;
    case 'u':
        use_uninitialised();
        break;
    case 'i':
        sink = INT32_MAX;
        sink += (int)size;
        break;
    case 'h':
        loop_over_steps();
        break;
    case 'w':
        sleep_for_ever();
        break;
    case 'z':
        usleep(100000 * size);
        break;
    case 'k': /* as if from outside, and only once */
        if (runs > 1 && getenv("ONCE") && remove(getenv("ONCE")) == 0)
            raise(SIGTERM);
        break;
    case 'F':
        take_huge_frame(size);
        break;
    case 'T':
        run_off_the_stack();
        break;
    case 'f':
        fail_by_turns();
        break;
    }
    sink++;
}

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dispatch(data, size);
    return 0;
}
#else
int main(int argc, char **argv) {
    static uint8_t data[1 << 16];
    FILE *file = argc > 1 ? fopen(argv[argc - 1], "rb") : stdin;
    if (!file)
        return 1;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    dispatch(data, size);
    return sink == -1;
}
#endif
