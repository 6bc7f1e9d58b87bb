/* Stands in for the functions of libc by which code without instrumentation would hide a crash.
 * Each gives way to a sanitizer's, or to the program's own. */
#include "runtime/failure/failure.h"
#include "runtime/failure/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#define INTERPOSER MIRAGE_EXPORT __attribute__((weak))

#pragma weak dlsym

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
/* Only a static program has it, at mirage-cc's request. */
extern ThreadCreator __pthread_create __attribute__((weak));

INTERPOSER int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    __mirage_before_signal_call(number);
    int result = mirage_sigaction(number, action, old);
    __mirage_after_signal_call(number);
    return result;
}

INTERPOSER sighandler_t signal(int number, sighandler_t handler) {
    __mirage_before_signal_call(number);
    sighandler_t old = ssignal(number, handler);
    __mirage_after_signal_call(number);
    return old;
}

/* Not by the runtime's own way to the kernel, since a snapshot must see it. */
INTERPOSER void _exit(int status) {
    __mirage_before_exit_call();
    mirage_failure_note_exit(status, __builtin_return_address(0));
    for (;;)
        syscall(SYS_exit_group, status);
}

INTERPOSER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*routine)(void *), void *argument) {
    static ThreadCreator *_Atomic create;
    if (!create)
        create = __pthread_create ? __pthread_create
                 : dlsym          ? (ThreadCreator *)dlsym(RTLD_NEXT, "pthread_create")
                                  : NULL;
    return create ? mirage_threads_create(create, thread, attributes, routine, argument) : EAGAIN;
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
