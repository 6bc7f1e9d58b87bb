/* Keywords that are compared after uninstrumented code has copied them. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline, disable_sanitizer_instrumentation)) static void
library_copy(volatile char *to, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        to[i] = (char)from[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[32];
    if (size < sizeof text)
        return 0;
    library_copy(text, data, sizeof text);
    if (memcmp(text + 3, "BEGIN-BLOCK", 11) == 0 && memcmp(text + 17, "END-BLOCK", 9) == 0)
        abort();
    return 0;
}
