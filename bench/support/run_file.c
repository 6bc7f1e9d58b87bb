/* The main function of a harness that is built without a fuzzer: runs the one file named. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE\n", argv[0]);
        return EXIT_FAILURE;
    }
    struct stat status;
    FILE *file = stat(argv[1], &status) == 0 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    uint8_t *data = malloc((size_t)status.st_size);
    size_t size = data ? fread(data, 1, (size_t)status.st_size, file) : 0;
    fclose(file);

    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
    return EXIT_SUCCESS;
}
