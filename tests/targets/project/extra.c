#include "gate.h"

#include <stdlib.h>
#include <string.h>

void extra_read(const char *data, size_t size) {
    if (size >= 16 && memcmp(data, "loaded!", 7) == 0)
        abort();
}
