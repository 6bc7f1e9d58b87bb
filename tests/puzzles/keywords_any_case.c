/* Keywords in any case: by libc, through tolower, and by folding a copy. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int starts_with(const char *text, const char *word) {
    for (; *word; text++, word++)
        if (tolower((unsigned char)*text) != *word)
            return 0;
    return 1;
}

int main(int argc, char **argv) {
    char text[128] = {0};
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    size_t size = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    if (strncasecmp(text, "Content-Type:", 13) != 0 || !starts_with(text + 13, "multipart/"))
        return 1;
    for (size_t i = 0; i < size; i++)
        if (text[i] >= 'a' && text[i] <= 'z')
            text[i] -= 'a' - 'A';
    if (strcmp(text + 23, "FORM-DATA") == 0)
        abort();
    return 0;
}
