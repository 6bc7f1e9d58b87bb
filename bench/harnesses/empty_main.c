/* Reads a byte, since Mirage refuses a target that ignores its input, and does nothing else. */
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char byte;
    return read(argc > 1 ? open(argv[1], O_RDONLY) : STDIN_FILENO, &byte, 1) < 0;
}
