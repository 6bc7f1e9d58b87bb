/* Identifies a buffer with libmagic. */
#include <magic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef MAGIC_DATABASE
#define MAGIC_DATABASE "magic.mgc"
#endif

static magic_t magic;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer fixes the signature. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    /* Without MAGIC_COMPRESS, libmagic starts no other program. */
    magic = magic_open(MAGIC_NONE);
    if (!magic || magic_load(magic, MAGIC_DATABASE) != 0) {
        fprintf(stderr, "cannot load %s\n", MAGIC_DATABASE);
        exit(EXIT_FAILURE);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    magic_buffer(magic, data, size);
    return 0;
}
