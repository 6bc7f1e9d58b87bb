/* Writes its input over a return address. */
#include <stdio.h>
#include <string.h>

static char record[128];
static size_t size;

static void read_name(void) {
    char name[16];
    memcpy(name, record, size); /* never compared with 16 */
}

int main(int argc, char **argv) {
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size = fread(record, 1, sizeof record, file);
    fclose(file);
    read_name();
    return 0;
}
