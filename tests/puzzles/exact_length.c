/* An input of one exact length, with a mark at its end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    static char data[4096];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    if (size == 1337 && memcmp(data + size - 4, "TAIL", 4) == 0)
        abort();
    return 0;
}
