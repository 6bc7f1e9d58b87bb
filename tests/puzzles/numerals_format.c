/* Numbers among the literal text of two formats, which no compare in the program ever sees. */
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(cert-err34-c): as such programs are written */
int main(void) {
    char line[128], name[16];
    int year = 0, month = 0;
    unsigned mask = 0, port = 0;
    if (!fgets(line, sizeof line, stdin) ||
        sscanf(line, "date=%d-%2d/%x", &year, &month, &mask) != 3)
        return 0;
    if (year == 1987 && month == 11 && mask == 0xc0ffee)
        if (fscanf(stdin, " host %15[a-z]:%u", name, &port) == 2 && port == 8443)
            abort();
    return 0;
}
/* NOLINTEND(cert-err34-c) */
