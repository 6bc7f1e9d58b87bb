/* The wrappers of `scanf` and its relatives.
 *
 * A conversion of a string that could overrun its buffer gets a width that lets it write one byte
 * too many. What the conversions wrote is checked afterwards. */
#include "runtime/memory/libc/wrapper.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_FORMAT 512U
#define MAX_CONVERSIONS 32U
/* A buffer with this much room is not limited. */
#define LARGE_BUFFER ((size_t)1 << 16)

/* By their symbols, since the headers choose between the standards. */
typedef int ScanFunction(const void *source, const char *format, va_list arguments);
ScanFunction gnu_vfscanf __asm__("vfscanf"), gnu_vsscanf __asm__("vsscanf");
ScanFunction c99_vfscanf __asm__("__isoc99_vfscanf"), c99_vsscanf __asm__("__isoc99_vsscanf");
__attribute__((weak)) ScanFunction c23_vfscanf __asm__("__isoc23_vfscanf"), c23_vsscanf
    __asm__("__isoc23_vsscanf");

typedef struct ScanPlan {
    char format[MAX_FORMAT + MAX_CONVERSIONS * 8];
    size_t used, count;
    struct {
        const char *start;
        size_t size; /* 0 for a string */
    } results[MAX_CONVERSIONS];
} ScanPlan;

static void keep(ScanPlan *plan, const char *start, const char *end) {
    while (start < end)
        plan->format[plan->used++] = *start++;
}

static void keep_width(ScanPlan *plan, size_t width) {
    if (width >= 10)
        keep_width(plan, width / 10);
    plan->format[plan->used++] = (char)('0' + width % 10);
}

static size_t size_of_number(char letter, const char *modifiers) {
    bool is_real = strchr("eEfFgG", letter), is_double = modifiers[0] == modifiers[1];
    if (*modifiers == 'h')
        return is_double ? sizeof(char) : sizeof(short);
    return letter == 'p' || (*modifiers != letter && !is_real) ? sizeof(long)
           : *modifiers == letter                              ? sizeof(int)
                                                               : sizeof(double);
}

/* For what follows a `%`. Returns where the format goes on, or NULL at anything unusual. */
static const char *plan_conversion(ScanPlan *plan, const char *at, va_list arguments) {
    const char *first = at;
    bool assigns = *at != '*' && *at != '%';
    size_t width = 0;
    for (at += *at == '*'; *at >= '0' && *at <= '9'; at++)
        width = (width * 10 + (size_t)(*at - '0')) & INT32_MAX;
    const char *modifiers = at, *letter = at;
    while (*letter && strchr("hlLqjzt", *letter))
        letter++;
    const char *end = letter;
    if (*letter == '[')
        end =
            strchr(letter + 1 + (letter[1] == '^') + (letter[1 + (letter[1] == '^')] != '\0'), ']');
    if (!*letter || !end || !strchr("%[scdiouxXpneEfFgG", *letter) ||
        plan->count == MAX_CONVERSIONS)
        return NULL;
    const char *start = assigns ? va_arg(arguments, const char *) : NULL;
    bool is_string = (*letter == 's' || *letter == '[') && letter == modifiers;
    size_t wanted = width && width < LARGE_BUFFER ? width + 1 : LARGE_BUFFER;
    size_t room = assigns && is_string ? mirage_checks_room(start, wanted) : wanted;
    if (room < wanted)
        keep_width(plan, room + !room);
    keep(plan, room < wanted ? modifiers : first, end + 1);
    if (assigns && *letter != 'n') {
        plan->results[plan->count].start = start;
        plan->results[plan->count++].size = is_string ? 0
                                            : strchr("[sc", *letter)
                                                ? width + !width
                                                : size_of_number(*letter, modifiers);
    }
    return end + 1;
}

static int scan(ScanFunction *function, const void *source, const char *format, va_list arguments,
                Culprit culprit) {
    size_t length = check_string(format, culprit);
    if (length >= MAX_FORMAT)
        return function(source, format, arguments);
    ScanPlan plan;
    plan.used = plan.count = 0;
    va_list pointers;
    va_copy(pointers, arguments);
    const char *at = format;
    for (const char *mark, *next = at; next && (mark = strchr(at, '%'));
         at = next ? next : mark + 1) {
        keep(&plan, at, mark + 1);
        next = plan_conversion(&plan, mark + 1, pointers);
    }
    va_end(pointers);
    keep(&plan, at, format + length + 1);
    int assigned = function(source, plan.format, arguments);
    for (size_t i = 0; i < plan.count && (int)i < assigned; i++) {
        const char *start = plan.results[i].start;
        check_write(start, plan.results[i].size ? plan.results[i].size : strlen(start) + 1,
                    culprit);
    }
    return assigned;
}

/* Libc measures all of the text, but programs get away with texts that do not end. */
static const char *check_start(const char *text, Culprit culprit) {
    check_read(text, 1, culprit);
    return text;
}

#define RETURN_SCAN(function, source, name)                                                        \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int assigned = scan(function, source, format, arguments, CALL_OF(name));                       \
    va_end(arguments);                                                                             \
    return assigned

#define SCAN_WRAPPERS(prefix, from_stream, from_text)                                              \
    WRAPPER(int, prefix##scanf, const char *format, ...) {                                         \
        RETURN_SCAN(from_stream, stdin, scanf);                                                    \
    }                                                                                              \
    WRAPPER(int, prefix##fscanf, FILE *stream, const char *format, ...) {                          \
        RETURN_SCAN(from_stream, stream, fscanf);                                                  \
    }                                                                                              \
    WRAPPER(int, prefix##sscanf, const char *text, const char *format, ...) {                      \
        RETURN_SCAN(from_text, check_start(text, CALL_OF(sscanf)), sscanf);                        \
    }

SCAN_WRAPPERS(, c99_vfscanf, c99_vsscanf)
SCAN_WRAPPERS(gnu_, gnu_vfscanf, gnu_vsscanf)
/* A static program has only the functions that it calls itself. */
SCAN_WRAPPERS(c23_, c23_vfscanf ? c23_vfscanf : c99_vfscanf,
              c23_vsscanf ? c23_vsscanf : c99_vsscanf)

WRAPPER(int, vfscanf, FILE *stream, const char *format, va_list arguments) {
    return scan(c99_vfscanf, stream, format, arguments, CALL_OF(vfscanf));
}

WRAPPER(int, vsscanf, const char *text, const char *format, va_list arguments) {
    return scan(c99_vsscanf, check_start(text, CALL_OF(vsscanf)), format, arguments,
                CALL_OF(vsscanf));
}
