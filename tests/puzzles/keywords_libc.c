/* A request whose words are split off by the program and compared by libc. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char line[256], *rest = NULL;
    if (!fgets(line, sizeof line, stdin))
        return 1;
    const char *method = strtok_r(line, " \n", &rest);
    if (!method || strcmp(method, "PROPFIND") != 0)
        return 1;
    const char *path = strtok_r(NULL, " \n", &rest);
    if (!path || strncmp(path, "/private/", 9) != 0 || !strstr(path + 9, "?token="))
        return 1;
    if (!fgets(line, sizeof line, stdin))
        return 1;
    if (strlen(line) >= 15 && memcmp(line, "Depth: infinity", 15) == 0)
        abort();
    return 0;
}
