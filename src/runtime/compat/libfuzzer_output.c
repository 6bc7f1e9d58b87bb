/* What a harness prints, also from a signal's handler and after the heap has been damaged. */
#include "runtime/compat/libfuzzer.h"

#include "runtime/base/loaded_image.h"
#include "runtime/base/system.h"

#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_FRAMES 32

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
void __sanitizer_print_stack_trace(void) __attribute__((weak));
void __sanitizer_set_report_fd(void *descriptor) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

static int errors = STDERR_FILENO;

void mirage_libfuzzer_say(const char *format, ...) {
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (size > 0)
        SYSCALL(SYS_write, errors, text, size < (int)sizeof text ? size : (int)sizeof text - 1);
}

void mirage_libfuzzer_close_streams(long long mask) {
    int null = mask & 3 ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (null < 0)
        return;
    fflush(NULL);
    if (mask & 1)
        dup2(null, STDOUT_FILENO);
    if (mask & 2) {
        errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (__sanitizer_set_report_fd)
            __sanitizer_set_report_fd(address_pointer((uintptr_t)errors));
        dup2(null, STDERR_FILENO);
    }
    close(null);
}

/* Asks binutils for "FUNCTION\nFILE:LINE\n". Leaves `text` empty if that is not installed. */
static void look_up(const char *module, uintptr_t address, char *text, size_t capacity) {
    char number[24];
    int ends[2];
    text[0] = '\0';
    snprintf(number, sizeof number, "%#lx", (unsigned long)address);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    long child = SYSCALL(SYS_fork); /* libc's would wait for the locks of the heap */
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(STDERR_FILENO);
        execlp("addr2line", "addr2line", "-f", "-C", "-e", module, number, (char *)NULL);
        _exit(1);
    }
    close(ends[1]);
    if (child > 0 && waitpid((pid_t)child, NULL, 0) == child) {
        ssize_t size = read(ends[0], text, capacity - 1);
        text[size > 0 ? size : 0] = '\0';
    }
    close(ends[0]);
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
    char *rest = text;
    const char *function = strsep(&rest, "\n"), *place = rest ? strsep(&rest, " \n") : "?";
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
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    int first = count;
    while (first > 1 && frames[first - 1] != after)
        first--;
    for (int i = first; i < count && say_frame(i - first, (uintptr_t)frames[i] - 1); i++)
        continue;
    mirage_libfuzzer_say("\n");
}
