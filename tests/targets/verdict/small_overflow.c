/* Overwrites the size of the heap's last chunk, which glibc notices in the next malloc(). */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char text[48];
    ssize_t size = argc > 1 ? read(open(argv[1], O_RDONLY), text, sizeof text) : -1;
    if (size < 0)
        return 2;
    char *name = malloc(24);
    memcpy(name, text, size); /* up to 24 bytes too many */
    char *value = malloc(24);
    free(value);
    free(name);
    return 0;
}
