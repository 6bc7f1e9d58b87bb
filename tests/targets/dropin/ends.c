/* Fails by its input's last byte, so only a whole input shows it. With -DEMPTY, also for none. */
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
#ifdef EMPTY
    if (size == 0)
        abort();
#endif
    if (size && data[size - 1] == '!')
        abort();
    if (size && data[size - 1] == '?')
        __builtin_trap();
    return 0;
}
