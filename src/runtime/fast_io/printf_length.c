#include "runtime/fast_io/printf_length.h"

#include <langinfo.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Wider fields take libc time and memory, whose lack is a finding. */
#define MAX_WIDTH 4096
#define MAX_LENGTH (1 << 30)
#define UNKNOWN (-1L)
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023

typedef struct PrintConversion {
    bool has_sign, alternate;
    long width, precision; /* the latter is negative if there is none */
    unsigned bits;         /* of an integer's type; 0 without a modifier */
} PrintConversion;

static long larger(long a, long b) {
    return a > b ? a : b;
}

static const char *read_number(const char *at, va_list *arguments, long *number) {
    if (*at == '*') {
        *number = va_arg(*arguments, int);
        return at + 1;
    }
    for (*number = 0; *at >= '0' && *at <= '9' && *number <= MAX_WIDTH; at++)
        *number = *number * 10 + (*at - '0');
    return at;
}

/* Returns where the conversion's letter is, or else something that is no such letter. */
static const char *read_conversion(const char *at, va_list *arguments,
                                   PrintConversion *conversion) {
    *conversion = (PrintConversion){.precision = -1};
    for (; *at == '-' || *at == '0' || *at == '+' || *at == ' ' || *at == '#'; at++) {
        conversion->has_sign |= *at == '+' || *at == ' ';
        conversion->alternate |= *at == '#';
    }
    at = read_number(at, arguments, &conversion->width);
    conversion->width = larger(conversion->width, -conversion->width);
    if (*at == '.')
        at = read_number(at + 1, arguments, &conversion->precision);
    if (*at == 'h') {
        conversion->bits = at[1] == 'h' ? 8 : 16;
        return at + 1 + (at[1] == 'h');
    }
    if (*at == 'l' || *at == 'z' || *at == 'j' || *at == 't') {
        conversion->bits = 64;
        /* Before an `f`, two of them mean a long double. */
        return at + 1 + (at[0] == 'l' && at[1] == 'l' && (at[2] | ' ') != 'f');
    }
    return at;
}

static long decimal_digits(uint64_t value) {
    static const uint64_t powers[] = {1U,
                                      10U,
                                      100U,
                                      1000U,
                                      10000U,
                                      100000U,
                                      1000000U,
                                      10000000U,
                                      100000000U,
                                      1000000000U,
                                      10000000000U,
                                      100000000000U,
                                      1000000000000U,
                                      10000000000000U,
                                      100000000000000U,
                                      1000000000000000U,
                                      10000000000000000U,
                                      100000000000000000U,
                                      1000000000000000000U,
                                      10000000000000000000U};
    /* 1233 / 4096 is the decimal logarithm of two, so this is right or one too few. */
    long digits = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return digits + (value >= powers[digits]);
}

static long integer_length(const PrintConversion *conversion, char letter, va_list *arguments) {
    unsigned unused = 64 - (conversion->bits ? conversion->bits : 32);
    uint64_t raw = (unused ? va_arg(*arguments, unsigned) : va_arg(*arguments, uint64_t)) << unused;
    uint64_t value = raw >> unused;
    long least = conversion->precision < 0 ? 1 : conversion->precision;
    long bits = value ? 64 - __builtin_clzll(value) : 0;
    if (letter == 'o')
        return larger((bits + 2) / 3 + conversion->alternate, least);
    if (letter == 'x' || letter == 'X')
        return larger((bits + 3) / 4, least) + (conversion->alternate && value ? 2 : 0);
    if (letter == 'u')
        return larger(decimal_digits(value), least);
    bool negative = (int64_t)raw < 0;
    return larger(decimal_digits(negative ? -raw >> unused : value), least) +
           (negative || conversion->has_sign);
}

/* By integers alone: the program may trap on, or read, the flags that arithmetic raises. */
static long fixed_length(const PrintConversion *conversion, double number) {
    uint64_t bits, unit = (uint64_t)1 << FRACTION_BITS;
    memcpy(&bits, &number, sizeof bits);
    int exponent = (int)(bits << 1 >> (FRACTION_BITS + 1)) - EXPONENT_BIAS;
    if (exponent > FRACTION_BITS || nl_langinfo(RADIXCHAR)[1])
        return UNKNOWN;
    uint64_t whole = exponent < 0 ? 0 : (unit | (bits & (unit - 1))) >> (FRACTION_BITS - exponent);
    long digits = decimal_digits(whole + 1);
    if (whole && digits != decimal_digits(whole))
        return UNKNOWN; /* rounding may add a digit */
    long places = conversion->precision < 0 ? 6 : conversion->precision;
    return (bits >> 63 || conversion->has_sign) + digits + (places || conversion->alternate) +
           places;
}

static long string_length(const PrintConversion *conversion, const char *string) {
    if (!string || conversion->bits)
        return UNKNOWN;
    return (long)(conversion->precision < 0 ? strlen(string)
                                            : strnlen(string, (size_t)conversion->precision));
}

static long unpadded_length(const PrintConversion *conversion, char letter, va_list *arguments) {
    switch (letter) {
    case 'd':
    case 'i':
    case 'u':
    case 'o':
    case 'x':
    case 'X':
        return integer_length(conversion, letter, arguments);
    case 'f':
    case 'F':
        return fixed_length(conversion, va_arg(*arguments, double));
    case 's':
        return string_length(conversion, va_arg(*arguments, const char *));
    case 'c':
        (void)va_arg(*arguments, int);
        return conversion->bits ? UNKNOWN : 1;
    default:
        return UNKNOWN;
    }
}

static long measure(const char *at, va_list *arguments) {
    long total = 0;
    for (; *at && total < MAX_LENGTH; at++) {
        if (*at != '%') {
            const char *end = strchrnul(at, '%');
            total += end - at;
            at = end - 1;
            continue;
        }
        if (*++at == '%') {
            total++;
            continue;
        }
        PrintConversion conversion;
        at = read_conversion(at, arguments, &conversion);
        if (conversion.width > MAX_WIDTH || conversion.precision > MAX_WIDTH)
            return UNKNOWN;
        long length = unpadded_length(&conversion, *at, arguments);
        if (length == UNKNOWN)
            return UNKNOWN;
        total += larger(length, conversion.width);
    }
    return total < MAX_LENGTH ? total : UNKNOWN;
}

int mirage_printf_length(const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    long length = format ? measure(format, &copy) : UNKNOWN;
    va_end(copy);
    return (int)length;
}
