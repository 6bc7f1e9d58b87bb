/* The hook after `sprintf`, which finds each string argument in the result and labels it there. */
#include "runtime/taint/shadow.h"
#include "runtime/variants/safe_read.h"

#include <string.h>

/* How much of the result is searched, and for how much of each string. */
#define MAX_RESULT 1024U
#define MAX_STRING 256U

/* A precision may have cut the string short, so the longest start of it counts. Returns where that
 * ends in the result. */
static const char *label_string(const char *next, const char *end, const char *string) {
    uint8_t copy[MAX_STRING];
    if (!string || !mirage_shadow_any(string, 1))
        return next;
    size_t size = mirage_safe_read(copy, string, sizeof copy, true), longest = 0;
    const char *best = next;
    for (const char *start = next; start < end; start++) {
        size_t length = 0;
        while (length < size && start + length < end && (uint8_t)start[length] == copy[length])
            length++;
        best = length > longest ? start : best;
        longest = length > longest ? length : longest;
    }
    mirage_shadow_copy(best, string, longest);
    return best + longest;
}

/* `arguments` has a null for each one that is no pointer, and one more at its end. A format that
 * numbers its arguments is followed no further. */
MIRAGE_EXPORT MirageLabel __mirage_taint_print(int printed, const char *result, size_t capacity,
                                               const char *format, const char *const *arguments) {
    if (!mirage_taint_run.labelling || printed <= 0 || !capacity)
        return 0;
    size_t size = (size_t)printed < capacity ? (size_t)printed : capacity - 1;
    const char *next = result, *end = result + (size < MAX_RESULT ? size : MAX_RESULT);
    for (const char *at = format; *at && next < end; at++) {
        /* A conversion may print nothing, so `next` is only the earliest place for the rest. */
        bool is_literal = at[0] != '%' || at[1] == '%';
        at += at[0] == '%';
        if (is_literal) {
            next++;
            continue;
        }
        for (; *at && strchr("#0123456789-+ '.*hlLqjzt", *at); at++)
            arguments += *at == '*';
        if (!*at || !strchr("diouxXeEfFgGaAcspn", *at))
            break;
        if (*at == 's')
            next = label_string(next, end, *arguments);
        arguments++;
    }
    return 0;
}
