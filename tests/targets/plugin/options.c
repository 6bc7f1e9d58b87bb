/* MirageFuzz's Figure 3. The input is an option, a space and its value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int quality, process;

__attribute__((noinline, noreturn)) void fail(void) {
    puts("bad value");
    exit(0);
}

/* NOLINTBEGIN(cert-err34-c): as in the paper */
__attribute__((noinline)) void parse_option(char **argv, int n) {
    char *arg = argv[n];
    if (!strcmp(arg, "-quality")) {
        if (sscanf(argv[++n], "%d", &quality) != 1) /* quality's sscanf */
            fail();
    } else if (!strcmp(arg, "-proc")) {             /* the second option */
        if (sscanf(argv[++n], "%d", &process) != 1) /* process's sscanf */
            fail();
        if (process == 14) /* process's value */
            puts("found");
    }
}
/* NOLINTEND(cert-err34-c) */

int main(void) {
    char option[32] = "", value[32] = "";
    if (scanf("%31s %31s", option, value) == 2)
        parse_option((char *[]){option, value}, 0);
    return 0;
}
