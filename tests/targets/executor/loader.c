/* Loads and calls the libraries among its arguments that the digits of its input choose. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int digit; (digit = getchar()) > '0' && digit < '0' + argc;) {
        void *library = dlopen(argv[digit - '0'], RTLD_NOW);
        if (!library)
            abort();
        int (*count_calls)(int) = (int (*)(int))dlsym(library, "count_calls");
        if (count_calls(digit) != 1)
            abort();
        if (getchar() == 'c')
            dlclose(library);
    }
    return 0;
}
