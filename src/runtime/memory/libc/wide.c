/* The wrappers of functions on wide characters. */
#include "runtime/memory/libc/wrapper.h"

#include <stdlib.h>
#include <wchar.h>

static size_t wide(size_t count) {
    return size_of_array(count, sizeof(wchar_t));
}

/* Returns the string's length. */
static size_t check_wide_string(const wchar_t *text, size_t limit, Culprit culprit) {
    size_t length = limit == SIZE_MAX ? wcslen(text) : wcsnlen(text, limit);
    check_read(text, wide(length + (length < limit)), culprit);
    return length;
}

static void check_append(wchar_t *to, const wchar_t *from, size_t limit, Culprit culprit) {
    check_write(to + check_wide_string(to, SIZE_MAX, culprit),
                wide(check_wide_string(from, limit, culprit) + 1), culprit);
}

WRAPPER(size_t, wcslen, const wchar_t *text) {
    return check_wide_string(text, SIZE_MAX, CALL_OF(wcslen));
}

WRAPPER(size_t, wcsnlen, const wchar_t *text, size_t limit) {
    return check_wide_string(text, limit, CALL_OF(wcsnlen));
}

WRAPPER(wchar_t *, wcsdup, const wchar_t *text) {
    check_wide_string(text, SIZE_MAX, CALL_OF(wcsdup));
    __attribute__((musttail)) return wcsdup(text);
}

WRAPPER(wchar_t *, wcscpy, wchar_t *to, const wchar_t *from) {
    check_write(to, wide(check_wide_string(from, SIZE_MAX, CALL_OF(wcscpy)) + 1), CALL_OF(wcscpy));
    return wcscpy(to, from);
}

WRAPPER(wchar_t *, wcsncpy, wchar_t *to, const wchar_t *from, size_t count) {
    check_wide_string(from, count, CALL_OF(wcsncpy));
    check_write(to, wide(count), CALL_OF(wcsncpy));
    return wcsncpy(to, from, count);
}

WRAPPER(wchar_t *, wcscat, wchar_t *to, const wchar_t *from) {
    check_append(to, from, SIZE_MAX, CALL_OF(wcscat));
    return wcscat(to, from);
}

WRAPPER(wchar_t *, wcsncat, wchar_t *to, const wchar_t *from, size_t limit) {
    check_append(to, from, limit, CALL_OF(wcsncat));
    return wcsncat(to, from, limit);
}

WRAPPER(wchar_t *, wmemmove, wchar_t *to, const wchar_t *from, size_t count) {
    check_read(from, wide(count), CALL_OF(wmemmove));
    check_write(to, wide(count), CALL_OF(wmemmove));
    return wmemmove(to, from, count);
}

WRAPPER(wchar_t *, wmemset, wchar_t *to, wchar_t character, size_t count) {
    check_write(to, wide(count), CALL_OF(wmemset));
    return wmemset(to, character, count);
}

/* What a conversion writes is known only once it has been made. */
WRAPPER(size_t, mbstowcs, wchar_t *to, const char *from, size_t limit) {
    size_t count = mbstowcs(to, from, limit);
    if (to && count != SIZE_MAX)
        check_write(to, wide(count + (count < limit)), CALL_OF(mbstowcs));
    return count;
}

WRAPPER(size_t, wcstombs, char *to, const wchar_t *from, size_t limit) {
    size_t size = wcstombs(to, from, limit);
    if (to && size != SIZE_MAX)
        check_write(to, size + (size < limit), CALL_OF(wcstombs));
    return size;
}

SAME_WRAPPER(wmemcpy, wmemmove);
