/* The inner condition is hoisted above the test that its pointer exists. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static int *volatile pointer = (int *)0x7000000;
static volatile int sink;

static void on_segv(int number) {
    (void)number;
    abort();
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1)
        signal(SIGSEGV, on_segv);
    int input[2] = {0};
    fread(input, 1, sizeof input, stdin);
    int *number = pointer;
    if (input[0] == 0x64616572) { /* "read" */
        if (*number == input[1])
            sink = 1;
        else
            puts("different");
    }
    return 0;
}
