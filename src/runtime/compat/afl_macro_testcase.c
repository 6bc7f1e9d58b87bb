#include "runtime/compat/afl_macro_testcase.h"

#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/base/msan.h"
#include "runtime/base/system.h"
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
    long start = SYSCALL_AS_TARGET(SYS_mmap, NULL, MIRAGE_MAX_INPUT + 1, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start < 0)
        mirage_die("no memory for __AFL_FUZZ_TESTCASE_BUF");
    buffer = address_pointer((uintptr_t)start);
    return buffer;
}

const uint8_t *mirage_afl_macro_testcase_fill(Input input) {
    size = input.size;
    filled = true;
    mirage_msan_unpoison(__mirage_testcase_buffer(), size);
    return memcpy(__mirage_testcase_buffer(), input.data, size);
}

static void read_standard_input(void) {
    uint8_t *data = __mirage_testcase_buffer();
    for (long got = 1; got > 0 || got == -EINTR; size += got > 0 ? got : 0)
        got = SYSCALL(SYS_read, STDIN_FILENO, data + size, MIRAGE_MAX_INPUT - size);
    mirage_msan_unpoison(data, size);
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
