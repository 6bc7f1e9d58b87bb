/* Faults that the first byte of a file chooses. Usage: faults [--info|--convert] FILE.
 * Each -DFIXED_... takes one away, and moves no line. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define FATAL __attribute__((noinline, noreturn, cold))

static volatile int sink;
static int *volatile nowhere;
static char *volatile missing; /* of another type, or the optimiser would merge two stores */

static APART void access_cells(int tag) {
    volatile char *volatile cells = calloc(1, 16);
    if (tag == 'G')
        sink = (unsigned char)cells[16];
    if (tag == 'P')
        cells[17] = 1;
    free((void *)cells);
}

static APART void evaluate(int tag) {
    if (tag == 'M')
        sink = tag * 100000000;
    if (tag == 'S')
        sink = 1000 >> tag; /* NOLINT(clang-analyzer-core.BitwiseShift) */
}

static FATAL void platform_abort(void) {
    fflush(NULL);
    abort();
}

static FATAL void panic(const char *what) {
    fprintf(stderr, "panic: %s\n", what);
    platform_abort();
}

static FATAL void check_failed(const char *what) {
    fputs("a check failed\n", stderr);
    panic(what);
}

static APART void check_header(int tag) {
    if (tag == 'H')
        check_failed("bad header");
}

static APART void check_table(int tag) {
    if (tag == 'T')
        check_failed("bad table");
}

static APART void abort_in_name(int tag) {
    if (tag == 'N')
        abort();
}

static APART void abort_in_value(int tag) {
    if (tag == 'V')
        abort();
}

static APART void set_fields(int tag) {
#ifndef FIXED_FIRST_LINE
    if (tag == '1')
        *nowhere = 1;
#endif
#ifndef FIXED_SECOND_LINE
    if (tag == '2')
        *missing = 2;
#endif
}

static APART void check_limits(int tag) {
    assert(tag != '<');
    sink = 1;
    assert(tag != '>');
}

/* Two stacks lead to one fault, and differ only far from it. */
static APART void store_cell(void) {
    *nowhere = 3;
}

static APART void store_row(void) {
    store_cell();
    sink = 1;
}

static APART void store_sheet(void) {
    store_row();
    sink = 2;
}

static APART void store_book(void) {
    store_sheet();
    sink = 3;
}

static APART void store_by_either_path(int tag) {
#ifndef FIXED_PATH_A
    if (tag == 'A') {
        store_book();
        sink = 4;
    }
#endif
#ifndef FIXED_PATH_B
    if (tag == 'B') {
        sink = 5;
        store_book();
    }
#endif
}

static APART void write_total(void) {
    *nowhere = 4242;
}

static APART void read_summary(const char *text) {
    if (memcmp(text, "Zq7#", 4) == 0)
        write_total();
    sink = 6;
}

static APART void convert(int tag) {
#ifndef FIXED_CONVERT
    if (tag == 'X')
        abort();
#endif
}

static APART void wait_for_more(int tag) {
    if (tag == 'W')
        for (;;)
            pause();
}

static APART void rewrite(int tag, const char *path) {
    FILE *file = tag == 'R' ? fopen(path, "wb") : NULL;
    if (file) {
        fputs("done\n", file);
        fclose(file);
        fputs("rewritten\n", stderr);
        abort();
    }
}

int main(int argc, char **argv) {
    char text[8] = {0};
    FILE *file = argc > 1 ? fopen(argv[argc - 1], "rb") : NULL;
    if (!file)
        return 2;
    sink = (int)fread(text, 1, sizeof text, file);
    fclose(file);
    int tag = (unsigned char)text[0];
    access_cells(tag);
    evaluate(tag);
    check_header(tag);
    check_table(tag);
    abort_in_name(tag);
    abort_in_value(tag);
    set_fields(tag);
    check_limits(tag);
    store_by_either_path(tag);
    read_summary(text);
    wait_for_more(tag);
    rewrite(tag, argv[argc - 1]);
    if (strcmp(argv[1], "--convert") == 0)
        convert(tag);
    return 0;
}
