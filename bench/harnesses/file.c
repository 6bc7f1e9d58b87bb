/* Identifies a buffer with libmagic. The build defines MAGIC_DATABASE, the path of magic.mgc. */
#include <magic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static magic_t magic;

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
