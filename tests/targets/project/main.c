/* Usage: main MODULE <INPUT */
#include "gate.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    char data[64];
    size_t size = fread(data, 1, sizeof data, stdin);
    if (size >= 16 && memcmp(data, "program", 7) == 0)
        abort();
    gate_read(data, size);
    void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!module)
        return 3;
    ((__typeof__(&extra_read))dlsym(module, "extra_read"))(data, size);
    return dlclose(module);
}
