/* Start-up code of a program's own, in three kinds. */
#include <stdlib.h>

int main(int argc, char **argv);
/* NOLINTBEGIN(bugprone-reserved-identifier): libc's and the linker's */
int __libc_start_main(int (*main)(int, char **), int argc, char **argv, void *, void *, void *,
                      void *);
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);
/* NOLINTEND(bugprone-reserved-identifier) */

static int constructed;

__attribute__((constructor)) static void construct(void) {
    if (constructed++)
        __builtin_trap();
}

__attribute__((used)) static void begin(long *stack) {
    int argc = (int)stack[0];
    char **argv = (char **)(stack + 1);
#ifdef THROUGH_LIBC
    __libc_start_main(main, argc, argv, NULL, NULL, NULL, stack);
#elif defined(OWN_CONSTRUCTORS)
    for (void (**constructor)(void) = __init_array_start; constructor != __init_array_end;)
        (*constructor++)();
#endif
    exit(main(argc, argv));
}

__asm__(".text\n.globl _start\n_start: xor %ebp, %ebp; mov %rsp, %rdi; call begin");
