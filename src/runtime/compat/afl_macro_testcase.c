#include "runtime/compat/afl_macro_testcase.h"

#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/server/batch.h"
#include "runtime/variants/hooks.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uint8_t *buffer;
static size_t size;
static bool filled;

unsigned char *__mirage_testcase_buffer(void) {
    if (buffer)
        return buffer;
    /* Programs end their input with a NUL. */
    buffer = mmap(NULL, MIRAGE_MAX_INPUT + 1, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (buffer == MAP_FAILED)
        mirage_die("no memory for __AFL_FUZZ_TESTCASE_BUF");
    return buffer;
}

const uint8_t *mirage_afl_macro_testcase_fill(Input input) {
    size = input.size;
    filled = true;
    return memcpy(__mirage_testcase_buffer(), input.data, size);
}

static void read_standard_input(void) {
    uint8_t *data = __mirage_testcase_buffer();
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR); size += got > 0 ? got : 0)
        got = read(STDIN_FILENO, data + size, MIRAGE_MAX_INPUT - size);
    filled = true;
}

unsigned __mirage_testcase_size(void) {
    if (!filled && mirage_link.channel && mirage_link.channel->batch.running) {
        Input input = mirage_batch_await();
        const uint8_t *copy = mirage_afl_macro_testcase_fill(input);
        if (mirage_hooks_follow_input())
            mirage_hooks()->begin(
                &(VariantRun){mirage_link.channel->batch.next, input, NULL, copy});
    }
    if (!filled)
        read_standard_input();
    return (unsigned)size;
}
