/* The functions on bytes and strings for a static program, where a definition of the target's keeps
 * libc's out of the link. Only imports.c names them. */
#include "runtime/x86_64/cpu.h"
#include "runtime/x86_64/find_byte.h"

#include <stdbool.h>

/* The compiler must not turn a loop into a call of the function that holds it. */
#define SUBSTITUTE __attribute__((no_builtin))
/* From this size on, the processor's own loops make up for their slow start. */
#define LONG_RUN 256U

typedef struct __attribute__((packed, may_alias)) LooseWord {
    uint64_t value;
} LooseWord;

SUBSTITUTE void *mirage_substitute_memmove(uint8_t *to, const uint8_t *from, size_t size) {
    if ((uintptr_t)to - (uintptr_t)from < size) {
        for (; size >= sizeof(LooseWord); size -= sizeof(LooseWord))
            ((LooseWord *)(to + size))[-1].value = ((const LooseWord *)(from + size))[-1].value;
        while (size--)
            to[size] = from[size];
    } else if (size >= LONG_RUN && (uintptr_t)from - (uintptr_t)to >= LONG_RUN) {
        mirage_cpu_copy(to, from, size);
    } else {
        size_t at = 0;
        for (; size - at >= sizeof(LooseWord); at += sizeof(LooseWord))
            ((LooseWord *)(to + at))->value = ((const LooseWord *)(from + at))->value;
        for (; at < size; at++)
            to[at] = from[at];
    }
    return to;
}

SUBSTITUTE void *mirage_substitute_memset(uint8_t *to, int byte, size_t size) {
    if (size >= LONG_RUN)
        mirage_cpu_fill(to, (uint8_t)byte, size);
    else
        for (size_t at = 0; at < size; at++)
            to[at] = (uint8_t)byte;
    return to;
}

SUBSTITUTE int mirage_substitute_memcmp(const uint8_t *a, const uint8_t *b, size_t size) {
    while (size >= sizeof(LooseWord) &&
           ((const LooseWord *)a)->value == ((const LooseWord *)b)->value)
        a += sizeof(LooseWord), b += sizeof(LooseWord), size -= sizeof(LooseWord);
    while (size && *a == *b)
        a++, b++, size--;
    return size ? *a - *b : 0;
}

const char *mirage_substitute_memchr(const char *bytes, int byte, size_t size) {
    size_t at = mirage_find_byte(bytes, size, (char)byte, (char)byte);
    return at < size ? bytes + at : NULL;
}

size_t mirage_substitute_strnlen(const char *text, size_t limit) {
    return mirage_find_byte(text, limit, 0, 0);
}

size_t mirage_substitute_strlen(const char *text) {
    return mirage_substitute_strnlen(text, SIZE_MAX);
}

const char *mirage_substitute_strchrnul(const char *text, int letter) {
    return text + mirage_find_byte(text, SIZE_MAX, (char)letter, 0);
}

const char *mirage_substitute_strchr(const char *text, int letter) {
    text = mirage_substitute_strchrnul(text, letter);
    return *text == (char)letter ? text : NULL;
}

SUBSTITUTE int mirage_substitute_strncmp(const char *a, const char *b, size_t limit) {
    while (limit && *a && *a == *b)
        a++, b++, limit--;
    return limit ? (uint8_t)*a - (uint8_t)*b : 0;
}

int mirage_substitute_strcmp(const char *a, const char *b) {
    return mirage_substitute_strncmp(a, b, SIZE_MAX);
}

const char *mirage_substitute_strstr(const char *text, const char *part) {
    size_t length = mirage_substitute_strlen(part);
    while (mirage_substitute_strncmp(text, part, length) != 0)
        if (!*text++)
            return NULL;
    return text;
}
