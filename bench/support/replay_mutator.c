/*
 * A custom mutator for afl-fuzz that ignores the queue, and offers the files that BENCH_LIST names
 * in turn. Two binaries thus run the same inputs in afl-fuzz's own loop.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_INPUTS = 1024,
    MAX_SIZE = 1 << 20
};

typedef struct Replay {
    unsigned char *data[MAX_INPUTS];
    size_t sizes[MAX_INPUTS];
    size_t count, next;
} Replay;

void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl, (void)seed;
    Replay *replay = calloc(1, sizeof *replay);
    const char *name = getenv("BENCH_LIST");
    FILE *list = name ? fopen(name, "r") : NULL;
    char path[PATH_MAX + 1];
    while (replay && list && replay->count < MAX_INPUTS && fscanf(list, " %4096[^\n]", path) == 1) {
        FILE *file = fopen(path, "rb");
        unsigned char *data = replay->data[replay->count] = malloc(MAX_SIZE);
        if (!file || !data)
            abort();
        replay->sizes[replay->count++] = fread(data, 1, MAX_SIZE, file);
        fclose(file);
    }
    if (!replay || !replay->count)
        abort();
    fclose(list);
    return replay;
}

/* Many runs for each pick from the queue, as in havoc. */
unsigned afl_custom_fuzz_count(void *replay, const unsigned char *data, size_t size) {
    (void)replay, (void)data, (void)size;
    return 256;
}

size_t afl_custom_fuzz(void *state, const unsigned char *data, size_t size, unsigned char **output,
                       const unsigned char *other, size_t other_size, size_t limit) {
    (void)data, (void)size, (void)other, (void)other_size, (void)limit;
    Replay *replay = state;
    size_t index = replay->next++ % replay->count;
    *output = replay->data[index];
    return replay->sizes[index];
}

void afl_custom_deinit(void *state) {
    Replay *replay = state;
    for (size_t i = 0; i < replay->count; i++)
        free(replay->data[i]);
    free(replay);
}
