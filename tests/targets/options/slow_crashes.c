/* Has two crashes that need every byte of a long file, so that minimising either takes long. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEEDED 20000

static int *volatile nowhere;

int main(int argc, char **argv) {
    static unsigned char data[NEEDED];
    FILE *file = fopen(argv[argc - 1], "rb");
    if (!file)
        return 1;
    size_t size = fread(data, 1, sizeof data, file), matches = 0;
    fclose(file);
    for (volatile int work = 0; work < 2000000;)
        work++;
    for (size_t i = 0; i < size; i++)
        matches += data[i] == i % 251;
    for (int i = 1; matches == NEEDED && i < argc - 1; i++) {
        if (strcmp(argv[i], "--first") == 0)
            abort();
        if (strcmp(argv[i], "--second") == 0)
            *nowhere = 1;
    }
    return 0;
}
