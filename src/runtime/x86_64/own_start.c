/* own_start.o, which is linked into programs that bring their own start-up code. */
#include "abi/own_start.h"

#include "abi/module.h"
#include "runtime/x86_64/syscall.h"

#include <sys/mman.h>
#include <sys/syscall.h>

typedef void Constructor(int argc, char **argv, char **environment);

/* `atexit` needs it, and it is otherwise in the start files. */
__attribute__((weak)) void *__dso_handle; /* NOLINT(bugprone-reserved-identifier) */

static void do_nothing(int argc, char **argv, char **environment) {
    (void)argc, (void)argv, (void)environment;
}

/* The loader has initialised libc already. The program may yet walk the array by itself, and must
 * then find nothing left to run. Returns its own entry. */
__attribute__((used)) static char *run_constructors(long *stack, MirageOwnStart *start) {
    Constructor **array = (Constructor **)((char *)start + start->constructors);
    uint64_t count = start->constructor_count;
    uintptr_t first = (uintptr_t)array, page = first / MIRAGE_PAGE * MIRAGE_PAGE;
    SYSCALL(SYS_mprotect, page, (uintptr_t)(array + count) - page, PROT_READ | PROT_WRITE);
    for (uint64_t i = 0; i < count; i++) {
        Constructor *constructor = array[i];
        array[i] = do_nothing;
        char **argv = (char **)(stack + 1);
        constructor((int)stack[0], argv, argv + stack[0] + 1);
    }
    return (char *)start + start->entry;
}

_Static_assert(sizeof(MirageOwnStart) == 24, "the code below leaves room for it");

/* The loader passes a function for `atexit` in %rdx. */
/* clang-format off */
__asm__(".pushsection " MIRAGE_OWN_START_SECTION ", \"ax\", @progbits\n"
        ".balign 8\n"
        ".globl " MIRAGE_OWN_START_SYMBOL "\n"
        ".hidden " MIRAGE_OWN_START_SYMBOL "\n"
        MIRAGE_OWN_START_SYMBOL ": .zero 24\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined rip\n"
        "    endbr64\n"
        "    mov %rsp, %rdi\n"
        "    lea " MIRAGE_OWN_START_SYMBOL "(%rip), %rsi\n"
        "    push %rdx\n"
        "    push %rdx\n"
        "    call run_constructors\n"
        "    pop %rdx\n"
        "    pop %rdx\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".popsection\n");
/* clang-format on */
