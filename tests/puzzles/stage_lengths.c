/* Three frames, one in another, each followed by a mark. The innermost must grow. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile int depth_reached;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int depth = 0; depth < 3; depth++) {
        if (size < 6)
            return 0;
        size_t length = data[0] | data[1] << 8;
        if (length > size - 6 || memcmp(data + 2 + length, "END!", 4) != 0)
            return 0;
        depth_reached = depth;
        data += 2;
        size = length;
    }
    if (size > 30)
        abort();
    return 0;
}
