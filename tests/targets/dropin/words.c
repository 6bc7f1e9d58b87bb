/* A harness with a branch for each of some first letters, and with -DBUG, a crash behind a word.
 * With -DDRIVER it has a main() of its own. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int seen[5];
static const char *log_path;

/* Takes "--log FILE" for itself, as harnesses with options do. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    if (*argc >= 3 && strcmp((*argv)[1], "--log") == 0) {
        log_path = (*argv)[2];
        (*argv)[2] = (*argv)[0];
        *argv += 2;
        *argc -= 2;
    }
    return 0;
}

static __attribute__((noinline)) void note(int kind) {
    seen[kind]++;
}

static void log_input(const uint8_t *data, size_t size) {
    FILE *log = fopen(log_path, "a");
    if (!log)
        abort();
    for (size_t i = 0; i < size; i++)
        fprintf(log, "%02x", data[i]);
    fputc('\n', log);
    fclose(log);
}

#ifdef DRIVER
#define LLVMFuzzerTestOneInput test_one
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (log_path)
        log_input(data, size);
    if (size == 0)
        return 0;
    if (data[0] == 'r')
        return -1;
    if (data[0] == 'a')
        seen[0]++;
    else if (data[0] == 'b')
        note(1);
    else if (data[0] == 'c')
        seen[2] = seen[3];
#ifdef BUG
    if (size >= 6 && memcmp(data, "sesame", 6) == 0)
        abort();
#endif
    return 0;
}

#ifdef DRIVER
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *, size_t));

int main(int argc, char **argv) {
    return LLVMFuzzerRunDriver(&argc, &argv, test_one);
}
#endif
