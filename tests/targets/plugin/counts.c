/* A loop that runs as often as its input says, a range, and a switch that only picks a value. */
#include <stdio.h>

volatile int seen;

__attribute__((noinline)) const char *name_of(int code) {
    switch (code) {
    case 0:
    case 1:
        return "few";
    case 2:
        return "two";
    case 3:
        return "three";
    case 4:
        return "four";
    default:
        return "many";
    }
}

int main(void) {
    int passes = 0, code = 0, letter = 0;
    if (scanf("%d %d %d", &passes, &code, &letter) != 3) /* NOLINT(cert-err34-c): tests feed it */
        return 0;
#pragma clang loop unroll(disable)
    for (int i = 0; i < passes; i++)
        seen = i;
    if (letter >= 'a' && letter <= 'z')
        seen = 0;
    puts(name_of(code));
    return 0;
}
