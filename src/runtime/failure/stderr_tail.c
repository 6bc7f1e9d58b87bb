#include "runtime/failure/stderr_tail.h"

#include "runtime/base/link.h"
#include "runtime/base/reserve.h"
#include "runtime/base/system.h"
#include "runtime/x86_64/cpu.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Output is thrown away, so a larger buffer only saves system calls. */
#define OUTPUT_BUFFER (1U << 15)
/* A write of more is stdio's, of a full buffer, and copying all of those would cost time. */
#define LARGEST_NOTE 2048U

static char *stdio_buffer, *notes;
static size_t noted; /* a snapshot puts it back */

void mirage_stderr_tail_silence(void) {
    fflush(NULL);
    if (mirage_link.variant != MIRAGE_SOURCE || mirage_link.lane->kind == MIRAGE_SNAPSHOT)
        SYSCALL(SYS_dup2, STDOUT_FILENO, STDERR_FILENO);
    notes = mirage_reserve(MIRAGE_MAX_ERRORS);
    stdio_buffer = mirage_reserve(OUTPUT_BUFFER);
    setvbuf(stdout, mirage_reserve(OUTPUT_BUFFER), _IOFBF, OUTPUT_BUFFER);
    setvbuf(stderr, stdio_buffer, _IOFBF, OUTPUT_BUFFER);
}

void mirage_stderr_tail_note(const void *data, size_t size) {
    size_t kept = size < LARGEST_NOTE ? size : LARGEST_NOTE;
    if (noted + kept > MIRAGE_MAX_ERRORS)
        noted = 0;
    mirage_cpu_copy(notes + noted, (const char *)data + size - kept, kept);
    noted += kept;
}

/* The fuzzer frees the file's start now and then, which leaves zeros. */
static size_t take_written(char *to, size_t capacity) {
    struct stat file = {0};
    SYSCALL(SYS_fstat, STDERR_FILENO, &file);
    if (!S_ISREG(file.st_mode) || file.st_nlink)
        return 0;
    long start = (size_t)file.st_size > capacity ? file.st_size - (long)capacity : 0;
    long size = SYSCALL(SYS_pread64, STDERR_FILENO, to, capacity, start);
    SYSCALL(SYS_ftruncate, STDERR_FILENO, 0);
    return size < 0 ? 0 : (size_t)size;
}

size_t mirage_stderr_tail_take(char to[MIRAGE_MAX_ERRORS]) {
    size_t buffered = stdio_buffer ? (uintptr_t)stderr->_IO_write_ptr - (uintptr_t)stdio_buffer : 0;
    size_t pending = buffered > OUTPUT_BUFFER  ? 0
                     : buffered < LARGEST_NOTE ? buffered
                                               : LARGEST_NOTE;
    size_t room = MIRAGE_MAX_ERRORS - pending, size = noted < room ? noted : room;
    mirage_cpu_copy(to, stdio_buffer + buffered - pending, pending);
    mirage_cpu_copy(to + pending, notes + noted - size, size);
    return pending + (size ? size : take_written(to + pending, room));
}
