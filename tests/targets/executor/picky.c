/* Reads the file that its first argument names, if that ends in ".pic", and crashes if it starts
 * with '!'. A second argument is its output. With -DBY_SIZE it only asks for the file's size. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int main(int argc, char **argv) {
    const char *ending = argc > 1 ? strrchr(argv[1], '.') : NULL;
    if (!ending || strcmp(ending, ".pic") != 0) {
        puts("usage: picky FILE.pic \033[2J");
        return 64;
    }
#ifdef BY_SIZE
    struct stat status;
    if (stat(argv[1], &status) == 0 && status.st_size > 5)
        puts("large");
    return 0;
#endif
    FILE *input = fopen(argv[1], "r");
    if (!input) {
        perror(argv[1]);
        return 1;
    }
    int first = getc(input);
    fclose(input);
    FILE *output = argc > 2 ? fopen(argv[2], "w") : stdout;
    if (!output)
        return 1;
    if (first == '!')
        abort();
    fputs("converted", output);
    return fclose(output);
}
