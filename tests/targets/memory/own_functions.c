/* A program's own versions of libc's functions. With -DCALLER, the file that calls them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef CALLER
int main(void) {
    char text[] = "0x10 and more";
    volatile size_t size = 4;
    strcpy(text + 5, text + 6);
    memmove(text + 8, text, size);
    return printf("%s", text) == 42 && atoi(text) == 16 && strcmp(text, "0x10 nd 0x10") == 0 ? 0
                                                                                             : 1;
}
#else
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */
int atoi(const char *text) {
    return (int)strtol(text, NULL, 0);
}

char *strcpy(char *to, const char *from) {
    for (size_t i = 0; (to[i] = from[i]); i++)
        continue;
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    return memcpy(to, from, size);
}

int __wrap_printf(const char *format, ...) {
    return format ? 42 : 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */
#endif
