/* A language of calls, which is parsed whole before it is run. Names are looked up by their hashes,
 * so no compare shows them. It aborts on text.twist(shape.fold(...), "..."). */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    NUMBER = 1,
    STRING,
    FOLDED,
    FAILED
};

static const char *volatile const owners[] = {"shape", "text", "sound"};
static const char *volatile const members[] = {"show", "fold", "twist", "mute"};
static const uint8_t *at, *end;
static volatile int errors;

__attribute__((noinline, disable_sanitizer_instrumentation)) static int
look_up(const uint8_t *name, size_t size, const char *volatile const *names, int count) {
    int found = 0;
    for (int i = 0; i < count; i++) {
        uint64_t hash = 0, wanted = 0;
        for (size_t j = 0; j < size; j++)
            hash = hash * 1000003 + name[j];
        for (const char *letter = names[i]; *letter; letter++)
            wanted = wanted * 1000003 + (uint8_t)*letter;
        found += (hash == wanted) * (i + 1);
    }
    return found;
}

static int take(int byte) {
    while (at < end && *at == ' ')
        at++;
    return at < end && *at == byte ? *at++ : 0;
}

static int name(const char *volatile const *names, int count) {
    take(' ');
    const uint8_t *start = at;
    while (at < end && *at >= 'a' && *at <= 'z')
        at++;
    return at == start ? -1 : look_up(start, (size_t)(at - start), names, count);
}

__attribute__((noinline)) static int call(int function, const int *arguments) {
    if (function == 0x12)
        return FOLDED;
    if (function == 0x23 && arguments[0] == FOLDED && arguments[1] == STRING)
        abort();
    return function == 0x01 || function == 0x23 ? NUMBER : FAILED;
}

/* Returns 0 on a syntax error. */
static int value(int runs, int depth) {
    if (take('"')) {
        while (at < end && *at != '"')
            at++;
        return take('"') ? STRING : 0;
    }
    if (take('(')) {
        int inner = depth < 16 ? value(runs, depth + 1) : 0;
        return take(')') ? inner : 0;
    }
    if (at < end && *at >= '0' && *at <= '9') {
        while (at < end && *at >= '0' && *at <= '9')
            at++;
        return NUMBER;
    }
    const uint8_t *start = at;
    int owner = name(owners, 3), is_member = take('.');
    at = is_member ? at : start;
    int member = name(members, 4), arguments[2] = {0};
    if (owner < 0 || member < 0 || depth > 16)
        return 0;
    if (!take('('))
        return (is_member ? owner : owner | member) ? NUMBER : FAILED;
    for (int count = 0; !take(')'); count++)
        if ((count && !take(',')) || !(arguments[count > 0] = value(runs, depth + 1)))
            return 0;
    return runs ? call((is_member ? owner << 4 | !owner << 7 : 0) | member, arguments) : NUMBER;
}

__attribute__((noinline)) static void report(int kind) {
    for (int i = 0; i < 3; i++)
        errors += errors % 2 ? kind : i;
    errors = 0;
}

__attribute__((noinline)) static int statements(const uint8_t *data, int runs) {
    for (at = data; take(' '), at < end;) {
        int result = value(runs, 0);
        if (!result || (!take(';') && at < end))
            return 1;
        if (runs && result == FAILED)
            return 2;
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    end = data + size;
    int error = statements(data, 0);
    if (!error)
        error = statements(data, 1);
    if (error)
        report(error);
    return 0;
}
