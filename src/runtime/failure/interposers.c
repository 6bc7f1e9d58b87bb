/* Stands in for the functions of libc by which code without instrumentation would hide a crash.
 * Each gives way to a sanitizer's, or to the program's own, and passes the call on to a library's.
 * The build renames nothing in this file. */
#include "runtime/failure/failure.h"
#include "runtime/failure/threads.h"
#include "runtime/libc/lookup.h"

#include <errno.h>
#include <unistd.h>

#define INTERPOSER MIRAGE_EXPORT __attribute__((weak))

/* The version that the program would have without the runtime's, or `otherwise` if it is static. */
#define NEXT(name, otherwise)                                                                      \
    __extension__({                                                                                \
        static __typeof__(name) *_Atomic next;                                                     \
        if (!next)                                                                                 \
            next = (__typeof__(name) *)mirage_lookup_in_libraries(#name);                          \
        next ? next : (otherwise);                                                                 \
    })

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
/* Only a static program has it, at mirage-cc's request. */
extern ThreadCreator __pthread_create __attribute__((weak));

INTERPOSER int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    __mirage_before_signal_call(number);
    int result = NEXT(sigaction, mirage_sigaction)(number, action, old);
    __mirage_after_signal_call(number);
    return result;
}

INTERPOSER sighandler_t signal(int number, sighandler_t handler) {
    __mirage_before_signal_call(number);
    sighandler_t old = NEXT(signal, ssignal)(number, handler);
    __mirage_after_signal_call(number);
    return old;
}

static _Noreturn void exit_by_kernel(int status) {
    for (;;)
        SYSCALL_AS_TARGET(SYS_exit_group, status);
}

INTERPOSER void _exit(int status) {
    __mirage_before_exit_call();
    mirage_failure_note_exit(status, __builtin_return_address(0));
    NEXT(_exit, exit_by_kernel)(status);
    exit_by_kernel(status);
}

INTERPOSER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*routine)(void *), void *argument) {
    ThreadCreator *create = NEXT(pthread_create, __pthread_create);
    return create ? mirage_threads_create(create, thread, attributes, routine, argument) : EAGAIN;
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
