#include "runtime/base/print.h"

#include "runtime/base/system.h"

#include <limits.h>
#include <stdio.h>

void mirage_print_list(int descriptor, const char *format, va_list arguments) {
    char text[2 * PATH_MAX];
    int size = vsnprintf(text, sizeof text, format, arguments);
    if (size > 0)
        SYSCALL(SYS_write, descriptor, text, size < (int)sizeof text ? size : (int)sizeof text - 1);
}

void mirage_print(int descriptor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mirage_print_list(descriptor, format, arguments);
    va_end(arguments);
}
