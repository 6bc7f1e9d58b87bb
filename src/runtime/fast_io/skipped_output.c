#include "runtime/fast_io/skipped_output.h"

#include "runtime/base/linkage.h"
#include "runtime/base/system.h"
#include "runtime/fast_io/printf_length.h"
#include "runtime/libc/lookup.h"
#include "runtime/libc/reserved.h"
#include "runtime/snapshot/descriptors.h"

#include <stdio.h>

/* Stands for the flag of a call that is not fortified. */
#define UNCHECKED (-1)

typedef int Print(FILE *stream, const char *format, va_list arguments);

/* Where a static ASan's versions go on, once they have checked the format and the strings. */
extern void *after_vprintf_checks __asm__("_ZN14__interception12real_vprintfE")
    __attribute__((weak, visibility("hidden")));
extern void *after_vfprintf_checks __asm__("_ZN14__interception13real_vfprintfE")
    __attribute__((weak, visibility("hidden")));

static Print *real_print;
static FILE *output, *errors; /* libc's own */

/* libc makes the first call on each stream, which sets its orientation and its buffer up. */
int mirage_skipped_output_print(FILE *stream, int flag, const char *format, va_list arguments) {
    if (stream && (stream == output || stream == errors) && stream->_mode < 0 &&
        stream->_IO_write_ptr && mirage_descriptors_is_null(stream->_fileno)) {
        int length = mirage_printf_length(format, arguments);
        if (length >= 0)
            return length;
    }
    return flag == UNCHECKED ? real_print(stream, format, arguments)
                             : __vfprintf_chk(stream, flag, format, arguments);
}

#define RETURN_PRINT(stream, flag, format)                                                         \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int length = mirage_skipped_output_print(stream, flag, format, arguments);                     \
    va_end(arguments);                                                                             \
    return length

static int skipping_printf(const char *format, ...) {
    RETURN_PRINT(stdout, UNCHECKED, format);
}

static int skipping_fprintf(FILE *stream, const char *format, ...) {
    RETURN_PRINT(stream, UNCHECKED, format);
}

static int skipping_printf_chk(int flag, const char *format, ...) {
    RETURN_PRINT(stdout, flag, format);
}

static int skipping_fprintf_chk(FILE *stream, int flag, const char *format, ...) {
    RETURN_PRINT(stream, flag, format);
}

static int skipping_vprintf(const char *format, va_list arguments) {
    return mirage_skipped_output_print(stdout, UNCHECKED, format, arguments);
}

static int skipping_vfprintf(FILE *stream, const char *format, va_list arguments) {
    return mirage_skipped_output_print(stream, UNCHECKED, format, arguments);
}

/* A target that calls a function without a replacement can give conversions another meaning. */
static struct {
    const char *name;
    void *replacement, *real;
} functions[] = {
    {"vfprintf", skipping_vfprintf, NULL},    {"__vfprintf_chk", mirage_skipped_output_print, NULL},
    {"printf", skipping_printf, NULL},        {"__printf_chk", skipping_printf_chk, NULL},
    {"fprintf", skipping_fprintf, NULL},      {"__fprintf_chk", skipping_fprintf_chk, NULL},
    {"vprintf", skipping_vprintf, NULL},      {"register_printf_specifier", NULL, NULL},
    {"register_printf_function", NULL, NULL},
};

#define FUNCTION_COUNT (sizeof functions / sizeof *functions)

void mirage_skipped_output_start(void) {
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        functions[i].real = mirage_lookup_in_libc(functions[i].name);
        if (!functions[i].real ||
            mirage_lookup_in_libraries(functions[i].name) != functions[i].real)
            return;
    }
    real_print = (Print *)functions[0].real;
}

void mirage_skipped_output_apply(void) {
    if (!real_print)
        return;
    output = mirage_lookup_in_libc("_IO_2_1_stdout_");
    errors = mirage_lookup_in_libc("_IO_2_1_stderr_");
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        if (mirage_linkage_redirect(functions[i].real, functions[i].replacement) &&
            !functions[i].replacement)
            output = errors = NULL;
    if (&after_vprintf_checks && &after_vfprintf_checks) {
        after_vprintf_checks = skipping_vprintf;
        after_vfprintf_checks = skipping_vfprintf;
    }
}
