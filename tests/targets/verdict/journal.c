/* A harness in which 'W' uses the block that an earlier input's 'C' has freed, unless -DFIXED. */
#include <stdint.h>
#include <stdlib.h>

static char *journal;
static int closed;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!journal)
        journal = calloc(1, 64);
    if (size && data[0] == 'C' && !closed) {
        free(journal);
        closed = 1;
    } else if (size && data[0] == 'W') {
#ifdef FIXED
        if (closed)
            return 0;
#endif
        journal[0]++;
    }
    return 0;
}
