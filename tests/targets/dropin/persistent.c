/* A program with AFL++'s macros, as -D chooses: INIT, LOOP=N, and BUFFER or STDIO for the way in
 * which it reads. It has two crashes, a hang, a hoard, and a crash behind a word. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(INIT) && !(defined(__AFL_COMPILER) && defined(__AFL_HAVE_MANUAL_CONTROL))
#error "the compiler does not announce AFL++'s macros"
#endif

#ifdef BUFFER
__AFL_FUZZ_INIT();
#endif

static void *volatile sink;

__attribute__((noinline)) void write_null(void) {
    *(volatile int *)sink = 1;
}

__attribute__((noinline)) void read_null(void) {
    sink = *(void *volatile *)sink;
}

__attribute__((noinline)) void spin(void) {
    for (;;)
        sink = NULL;
}

__attribute__((noinline)) void hoard(void) {
    for (;;)
        sink = memset(malloc(1 << 20), 1, 1 << 20);
}

__attribute__((noinline)) void parse(const unsigned char *data, size_t size) {
#ifdef LOOP
    static unsigned passes;
    if (++passes > LOOP)
        __builtin_trap();
#endif
    if (size >= 6 && memcmp(data, "sesame", 6) == 0)
        abort();
    if (size == 5 && memcmp(data, "write", 5) == 0)
        write_null();
    if (size == 4 && memcmp(data, "read", 4) == 0)
        read_null();
#ifdef GREEDY
    if (size == 4 && memcmp(data, "spin", 4) == 0)
        spin();
    if (size == 5 && memcmp(data, "hoard", 5) == 0)
        hoard();
#endif
    if (size >= 2 && data[0] == 'u') {
        sink = NULL;
        if (data[1] == 'v')
            sink = NULL;
    }
}

static void parse_stream(const char *path) {
    unsigned char data[64];
#ifdef STDIO
    FILE *file = path ? fopen(path, "rb") : stdin;
    parse(data, fread(data, 1, sizeof data, file));
    if (path)
        fclose(file);
#else
    int file = path ? open(path, O_RDONLY) : STDIN_FILENO;
    parse(data, (size_t)read(file, data, sizeof data));
    if (path)
        close(file);
#endif
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--help") == 0)
        return fputs("no help here\n", stderr), 4;
    if (argc > 2)
        return parse_stream(argv[2]), 0;
    const char *log = getenv("STARTS");
    FILE *starts = log ? fopen(log, "a") : NULL;
    if (starts) {
        fputc('.', starts);
        fclose(starts);
    }
#ifdef INIT
    __AFL_INIT();
#endif
#ifdef BUFFER
    unsigned char *buffer = __AFL_FUZZ_TESTCASE_BUF;
#endif
#ifdef LOOP
    while (__AFL_LOOP(LOOP))
#endif
    {
#ifdef BUFFER
        int size = __AFL_FUZZ_TESTCASE_LEN;
        parse(buffer, (size_t)size);
#else
        parse_stream(argv[1]);
#endif
    }
    return 0;
}
