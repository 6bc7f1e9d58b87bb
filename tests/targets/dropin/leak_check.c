/* Looks for leaks after each pass, and never at its exit. 'L' leaks, and 'K' is allowed to. */
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noinline)) static void parse(char tag) {
    for (int i = 0; i < 8; i++) {
        kept = malloc(32);
        if (tag != 'L' && tag != 'K')
            free(kept);
    }
    kept = NULL;
}

int main(void) {
#ifdef __AFL_COMPILER
    while (__AFL_LOOP(1000)) {
        char tag = 0;
        if (read(0, &tag, 1) == 1 && tag == 'K') {
            __AFL_LSAN_OFF()
            parse(tag);
            __AFL_LSAN_ON()
        } else {
            parse(tag);
        }
        __AFL_LEAK_CHECK();
    }
#else
    parse(0);
#endif
    _exit(0);
}
