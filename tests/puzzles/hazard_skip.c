/* One line of a long text sets a pointer. The text must lose that line, and keep its others. */
#include <stdint.h>
#include <string.h>

#define LINES 3000U

static volatile int height;
static volatile int *volatile font;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    font = NULL;
    size_t comments = 0;
    for (size_t at = 0; at < size; at++) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        if (!end)
            return 0;
        if (data[at] == 'f')
            font = &height;
        else if (data[at] == '#')
            comments++;
        else
            return 0;
        at = (size_t)(end - data);
    }
    if (comments == LINES)
        *font = 1;
    return 0;
}
