/* What a harness prints, also from a signal's handler and after the heap has been damaged. */
#include "runtime/base/execute.h"
#include "runtime/base/print.h"
#include "runtime/compat/libfuzzer.h"

#include "runtime/base/loaded_image.h"
#include "runtime/base/system.h"
#include "runtime/failure/unwind.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_FRAMES 32

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
void __sanitizer_print_stack_trace(void) __attribute__((weak));
void __sanitizer_set_report_fd(void *descriptor) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

static int errors = STDERR_FILENO;

void mirage_libfuzzer_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mirage_print_list(errors, format, arguments);
    va_end(arguments);
}

void mirage_libfuzzer_close_streams(long long mask) {
    long null = mask & 3 ? SYSCALL(SYS_open, "/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (null < 0)
        return;
    fflush(NULL);
    if (mask & 1)
        SYSCALL(SYS_dup2, null, STDOUT_FILENO);
    if (mask & 2) {
        errors = (int)SYSCALL(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (__sanitizer_set_report_fd)
            __sanitizer_set_report_fd(address_pointer((uintptr_t)errors));
        SYSCALL(SYS_dup2, null, STDERR_FILENO);
    }
    SYSCALL(SYS_close, null);
}

/* Asks binutils for "FUNCTION\nFILE:LINE\n". Leaves `text` empty if that is not installed. */
static void look_up(const char *module, uintptr_t address, char *text, size_t capacity) {
    char number[24];
    int ends[2] = {-1, -1};
    text[0] = '\0';
    snprintf(number, sizeof number, "%#lx", (unsigned long)address);
    if (SYSCALL(SYS_pipe2, ends, O_CLOEXEC) != 0)
        return;
    long child = SYSCALL(SYS_fork); /* libc's would wait for the locks of the heap */
    if (child == 0) {
        const char *command[] = {"addr2line", "-f", "-C", "-e", module, number, NULL};
        SYSCALL(SYS_dup2, ends[1], STDOUT_FILENO);
        SYSCALL(SYS_close, STDERR_FILENO);
        mirage_execute(command[0], command);
        SYSCALL(SYS_exit_group, 1);
    }
    SYSCALL(SYS_close, ends[1]);
    if (child > 0 && SYSCALL(SYS_wait4, child, NULL, 0, NULL) == child) {
        long size = SYSCALL(SYS_read, ends[0], text, capacity - 1);
        text[size > 0 ? size : 0] = '\0';
    }
    SYSCALL(SYS_close, ends[0]);
}

/* Ends `text` at the first `mark`, and returns what follows that. */
static char *cut_at(char *text, char mark) {
    char *end = strchrnul(text, mark);
    if (*end)
        *end++ = '\0';
    return end;
}

/* In the sanitizers' format, which tools that read stacks know. Returns false at the last one. */
static bool say_frame(int index, uintptr_t address) {
    LoadedImage image = mirage_loaded_image_at(address);
    char module[PATH_MAX] = "", text[1024] = "";
    if (image.name) {
        mirage_loaded_image_path(&image, module, sizeof module);
        if (!strstr(module, "/libc.so")) /* whose debug information takes seconds to read */
            look_up(module, address - image.bias, text, sizeof text);
    }
    char *function = text, *place = cut_at(text, '\n');
    cut_at(place, '\n');
    cut_at(place, ' ');
    bool named = function[0] && function[0] != '?';
    const char *variant = strstr(function, MIRAGE_VARIANT_MARK);
    int length = (int)(variant ? (size_t)(variant - function) : strlen(function));
    mirage_libfuzzer_say("    #%d %#lx%s%.*s ", index, (unsigned long)address, named ? " in " : "",
                         named ? length : 0, function);
    if (place[0] && place[0] != '?' && !strstr(place, ":?"))
        mirage_libfuzzer_say("%s\n", place);
    else
        mirage_libfuzzer_say("(%s+%#lx)\n", module, (unsigned long)(address - image.bias));
    return strncmp(function, "LLVMFuzzerTestOneInput", strlen("LLVMFuzzerTestOneInput")) != 0;
}

void mirage_libfuzzer_say_stack(const void *after) {
    if (__sanitizer_print_stack_trace) {
        __sanitizer_print_stack_trace();
        return;
    }
    StackWalk walk;
    size_t first = after != NULL;
    mirage_unwind((Interruption){.place = (uintptr_t)(after ? after : __builtin_return_address(0))},
                  first + MAX_FRAMES, &walk);
    for (size_t i = first; i < walk.count && say_frame((int)(i - first), walk.addresses[i]); i++)
        continue;
    mirage_libfuzzer_say("\n");
}
