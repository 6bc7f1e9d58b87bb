/* The wrappers of functions that read a number from a string. */
#include "runtime/memory/libc/wrapper.h"

/* By their symbols, since the headers choose between the two standards. A target that calls one of
 * C23's has it. */
typedef long ReadInteger(const char *text, char **end, int base);
ReadInteger c99_strtol __asm__("strtol"), c99_strtoul __asm__("strtoul");
__attribute__((weak)) ReadInteger c23_strtol __asm__("__isoc23_strtol"), c23_strtoul
    __asm__("__isoc23_strtoul");
double strtod(const char *text, char **end);

/* The character after a number is read too. */
static void check_numeral(const char *text, char *stop, char **end, Culprit culprit) {
    check_read(text, (size_t)(stop - text) + 1, culprit);
    if (end)
        check_write((void *)end, sizeof *end, culprit);
    if (end)
        *end = stop;
}

static long read_integer(ReadInteger *read, const char *text, char **end, int base,
                         Culprit culprit) {
    char *stop = NULL;
    long value = read(text, &stop, base);
    if (stop) /* the base is valid */
        check_numeral(text, stop, end, culprit);
    return value;
}

static double read_real(const char *text, char **end, Culprit culprit) {
    char *stop = NULL;
    double value = strtod(text, &stop);
    check_numeral(text, stop, end, culprit);
    return value;
}

WRAPPER(int, atoi, const char *text) {
    return (int)read_integer(c99_strtol, text, NULL, 10, CALL_OF(atoi));
}

WRAPPER(long, atol, const char *text) {
    return read_integer(c99_strtol, text, NULL, 10, CALL_OF(atol));
}

WRAPPER(long, strtol, const char *text, char **end, int base) {
    return read_integer(c99_strtol, text, end, base, CALL_OF(strtol));
}

WRAPPER(long, strtoul, const char *text, char **end, int base) {
    return read_integer(c99_strtoul, text, end, base, CALL_OF(strtoul));
}

WRAPPER(long, c23_strtol, const char *text, char **end, int base) {
    return read_integer(c23_strtol, text, end, base, CALL_OF(strtol));
}

WRAPPER(long, c23_strtoul, const char *text, char **end, int base) {
    return read_integer(c23_strtoul, text, end, base, CALL_OF(strtoul));
}

WRAPPER(double, atof, const char *text) {
    return read_real(text, NULL, CALL_OF(atof));
}

WRAPPER(double, strtod, const char *text, char **end) {
    return read_real(text, end, CALL_OF(strtod));
}

SAME_WRAPPER(atoll, atol);
SAME_WRAPPER(strtoll, strtol);
SAME_WRAPPER(strtoull, strtoul);
SAME_WRAPPER(c23_strtoll, c23_strtol);
SAME_WRAPPER(c23_strtoull, c23_strtoul);
SAME_WRAPPER(strtoimax, strtol);
SAME_WRAPPER(strtoumax, strtoul);
