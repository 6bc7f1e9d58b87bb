/* cmocka, and the headers that must precede it. */
#ifndef MIRAGE_TESTS_UNIT_H
#define MIRAGE_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* The Bytes of a string literal, without its NUL. */
#define TEXT(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" is not in \"%s\"", part, text);                                       \
    } while (0)

#endif
