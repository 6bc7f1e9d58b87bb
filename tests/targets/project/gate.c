#include "gate.h"

#include <stdlib.h>
#include <string.h>

void gate_read(const char *data, size_t size) {
    if (size >= 16 && memcmp(data, "library", 7) == 0)
        abort();
}
