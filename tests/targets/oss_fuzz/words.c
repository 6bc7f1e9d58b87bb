/* A harness that misbehaves on a few whole inputs, which no search guesses. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *mode = "";
static void *volatile kept;

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is given */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    for (int i = 1; i < *argc; i++)
        if (strncmp((*argv)[i], "-mode=", 6) == 0)
            mode = (*argv)[i] + 6;
    if (strstr((*argv)[0], "unready"))
        exit(3);
    return 0;
}

static uint64_t hash(const void *data, size_t size) {
    uint64_t value = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) {
        value = (value ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
        value ^= value >> 29;
    }
    return value;
}

#define IS(word) (sum == hash(word, sizeof(word) - 1))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t sum = hash(data, size);
    if (IS("please crash") || (strcmp(mode, "short") == 0 && size > 16))
        abort();
    const char *until = IS("please crash for now") ? getenv("UNTIL") : NULL;
    if (until && access(until, F_OK) != 0)
        abort();
    if (IS("please leak")) {
        kept = malloc(40);
        kept = NULL;
    }
    if (IS("please sleep"))
        usleep(2300000);
    if (IS("please allocate"))
        free(kept = malloc(40 << 20));
    if (IS("please look") && (getenv("GODEBUG") || getenv("OTHER")))
        __builtin_trap();
    for (size_t i = 0; strcmp(mode, "ascii") == 0 && i < size; i++)
        if (data[i] > 127)
            abort();
    return 0;
}
