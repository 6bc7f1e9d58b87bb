/* A parser without probes reads its lexemes one at a time, so nothing but the lexer shows how far
 * it got. It aborts on one statement of six keywords. */
#include <stdint.h>
#include <stdlib.h>

#define HIDDEN __attribute__((noinline, disable_sanitizer_instrumentation))

enum {
    END,
    OTHER,
    NUMBER,
    SEMICOLON,
    SHOW,
    FIRST_OF_SIX
};

static const char *volatile const keywords[] = {"show",  "grant", "every",  "right", "upon",
                                                "sight", "now",   "revoke", "never", "some"};
static const uint8_t *volatile at, *end;
static volatile int shown;

HIDDEN static int word(void) {
    const uint8_t *start = at;
    while (at < end && *at >= 'a' && *at <= 'z')
        at++;
    for (int i = 0; i < 10; i++) {
        long same = 0;
        while (start + same < at && start[same] == (uint8_t)keywords[i][same])
            same++;
        if (start + same == at && !keywords[i][same])
            return SHOW + i;
    }
    return OTHER;
}

__attribute__((noinline)) static void number(void) {
    while (at < end && *at >= '0' && *at <= '9')
        at++;
}

HIDDEN static int next(void) {
    while (at < end && *at == ' ')
        at++;
    if (at == end)
        return END;
    if (*at >= '0' && *at <= '9')
        return number(), NUMBER;
    if (*at >= 'a' && *at <= 'z')
        return word();
    return *at++ == ';' ? SEMICOLON : OTHER;
}

/* Returns 0 on a syntax error, 2 if it has seen that statement, and else 1. */
HIDDEN static int parse(void) {
    int result = 1;
    for (int lexeme; (lexeme = next()) != END;) {
        if (lexeme == FIRST_OF_SIX) {
            for (int i = 1; i < 6; i++)
                if (next() != FIRST_OF_SIX + i)
                    return 0;
            result = 2;
        } else if (lexeme != SEMICOLON && (lexeme != SHOW || next() != NUMBER)) {
            return 0;
        }
    }
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    at = data;
    end = data + size;
    int result = parse();
    if (result == 2)
        abort();
    if (result)
        shown++;
    return 0;
}
