#include "runtime/base/system.h"

#include "runtime/base/link.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_SCRATCH_RANGES 64U

static Range scratch_ranges[MAX_SCRATCH_RANGES];
static size_t scratch_count;

__asm__(".pushsection .text\n"
        ".globl mirage_syscall, mirage_syscall_return\n"
        ".hidden mirage_syscall, mirage_syscall_return\n"
        ".type mirage_syscall, @function\n"
        "mirage_syscall:\n"
        "    .cfi_startproc\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    mov %rdx, %rsi\n"
        "    mov %rcx, %rdx\n"
        "    mov %r8, %r10\n"
        "    mov %r9, %r8\n"
        "    mov 8(%rsp), %r9\n"
        "    syscall\n"
        "mirage_syscall_return:\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size mirage_syscall, . - mirage_syscall\n"
        ".popsection\n");

static void complain(const char *text) {
    size_t size = 0;
    while (text[size])
        size++;
    SYSCALL(SYS_write, STDERR_FILENO, text, size);
}

void mirage_die(const char *message) {
    if (mirage_link.lane) {
        mirage_copy_text(mirage_link.lane->last_words, MIRAGE_MAX_REASON, message);
        mirage_link.lane->last_words_hash = mirage_name_hash(message);
    }
    complain("mirage: ");
    complain(message);
    complain("\n");
    for (;;)
        SYSCALL(SYS_exit_group, 2);
}

void mirage_die_by(int signal) {
    SignalAction standard = {0};
    SignalSet set = SIGNAL_BIT(signal);
    SYSCALL(SYS_rt_sigaction, signal, &standard, NULL, sizeof set);
    SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
    SYSCALL(SYS_tkill, SYSCALL(SYS_gettid), signal);
    for (;;)
        SYSCALL(SYS_exit_group, 128 + signal);
}

void mirage_copy_text(char *to, size_t capacity, const char *text) {
    size_t size = 0;
    for (; size + 1 < capacity && text[size]; size++)
        to[size] = text[size];
    to[size] = 0;
}

void *mirage_scratch(size_t size) {
    size = page_ceiling(size);
    /* The page below stays out of bounds, and stops an overrun of a neighbouring mapping. */
    long guard = SYSCALL(SYS_mmap, NULL, size + MIRAGE_PAGE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard < 0 || scratch_count == MAX_SCRATCH_RANGES)
        mirage_die("cannot reserve address space: lift any limit set by `ulimit -v`");
    SYSCALL(SYS_mprotect, guard, MIRAGE_PAGE, PROT_NONE);
    uintptr_t start = (uintptr_t)guard + MIRAGE_PAGE;
    scratch_ranges[scratch_count++] = (Range){start, start + size};
    return address_pointer(start);
}

const Range *mirage_scratch_ranges(size_t *count) {
    *count = scratch_count;
    return scratch_ranges;
}

static bool is_dots(const char *name) {
    return name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2]));
}

void mirage_list_folder(int folder, void (*visit)(int folder, const char *name, void *context),
                        void *context) {
    alignas(struct dirent64) char entries[1024] = {0};
    SYSCALL(SYS_lseek, folder, 0, SEEK_SET);
    for (long size; (size = SYSCALL(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (!is_dots(entry->d_name))
                visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
}

bool mirage_open_as(int number, int folder, const char *path, int flags) {
    long opened = SYSCALL(SYS_openat, folder, path, flags, 0600);
    if (opened < 0 || opened == number)
        return opened == number;
    long moved = SYSCALL(SYS_dup3, opened, number, flags & O_CLOEXEC);
    SYSCALL(SYS_close, opened);
    return moved == number;
}
