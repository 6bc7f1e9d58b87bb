#include "solve/problem/numeral.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>

/* Room for a sign, a prefix and 64 binary digits, and the most that is padded. */
#define MAX_NUMERAL 96U
#define MAX_DIGITS 72U

/* What of the old text is kept or copied. */
typedef struct Style {
    size_t start, end; /* of what is replaced: leading blanks stay */
    bool has_sign, has_prefix, capitals;
} Style;

unsigned numeral_digit(uint8_t character) {
    if (character >= '0' && character <= '9')
        return character - '0';
    character |= 'a' - 'A';
    return character >= 'a' && character <= 'z' ? character - 'a' + 10U : 36;
}

static bool read_varint(Bytes input, const Term *term, uint64_t *value) {
    for (uint32_t offset = term->last + 1; offset-- > term->first;) {
        if ((input.data[offset] < NUMERAL_VARINT) != (offset == term->last))
            return false;
        *value = *value * NUMERAL_VARINT + input.data[offset] % NUMERAL_VARINT;
    }
    return true;
}

static bool write_varint(Patch *patch, const Term *term, uint64_t value, unsigned form) {
    uint8_t bytes[MAX_NUMERAL];
    size_t size = 0, old_size = term->last - term->first + 1;
    for (; value >= NUMERAL_VARINT || (form & NUMERAL_PADDED && size + 1 < old_size);
         value /= NUMERAL_VARINT)
        bytes[size++] = (uint8_t)(value | NUMERAL_VARINT);
    bytes[size++] = (uint8_t)value;
    return patch_add(patch, term->first, old_size, (Bytes){bytes, size});
}

bool numeral_read(Bytes input, const Term *term, unsigned base, uint64_t *value) {
    if (term->first > term->last || term->last - term->first >= MAX_DIGITS)
        return false;
    *value = 0;
    if (base == NUMERAL_VARINT)
        return read_varint(input, term, value);
    for (uint32_t offset = term->first; offset <= term->last; offset++) {
        unsigned digit = numeral_digit(input.data[offset]);
        if (digit >= base)
            return false;
        *value = *value * base + digit;
    }
    return true;
}

static bool is_blank(uint8_t character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static Style style_of(Bytes input, const Term *term) {
    Style style = {.start = term->first, .end = (size_t)term->last + 1};
    size_t limit = MIN(style.end, style.start + MAX_NUMERAL);
    while (style.start < limit && is_blank(input.data[style.start]))
        style.start++;
    size_t next = style.start;
    style.has_sign = next < limit && (input.data[next] == '-' || input.data[next] == '+');
    next += style.has_sign;
    style.has_prefix = term->detail == 16 && next + 1 < limit && input.data[next] == '0' &&
                       (input.data[next + 1] | ('a' - 'A')) == 'x';
    for (next += style.has_prefix ? 2 : 0; next < limit; next++)
        style.capitals |= input.data[next] >= 'A' && input.data[next] <= 'Z';
    return style;
}

static size_t integer_digits(uint64_t size, unsigned base, bool capitals, char *digits) {
    size_t count = 1;
    for (uint64_t rest = size / base; rest; rest /= base)
        count++;
    for (size_t i = count; i-- > 0; size /= base) {
        unsigned digit = (unsigned)(size % base);
        digits[i] = (char)(digit < 10 ? '0' + digit : (capitals ? 'A' : 'a') + digit - 10);
    }
    return count;
}

/* Few digits if they are exact: the parser's buffer may be small. */
static size_t real_digits(double size, unsigned bits, char *digits) {
    int count = snprintf(digits, MAX_NUMERAL, "%.*g", bits == 32 ? 6 : 15, size);
    if (bits_from_real(strtod(digits, NULL), bits) != bits_from_real(size, bits))
        count = snprintf(digits, MAX_NUMERAL, "%.*g", bits == 32 ? 9 : 17, size);
    return (size_t)MAX(count, 0);
}

/* An int that was widened has two readings as well. */
static uint64_t integer_size(const Term *term, uint64_t value, unsigned form, bool *negative) {
    unsigned bits = term->bits;
    if (bits == 64 && (value >> 31 == 1 || ~value >> 31 == 0) && form & NUMERAL_OTHER_SIGN) {
        *negative = value >> 31 == 1;
        if (*negative || term->detail == 10)
            return *negative ? bits_magnitude(value, 32) : value & UINT32_MAX;
    }
    bool decimal = term->detail == 10 && bits >= 32;
    *negative = value & bits_sign(bits) && decimal != !!(form & NUMERAL_OTHER_SIGN);
    return *negative ? bits_magnitude(value, bits) : value;
}

bool numeral_write(Patch *patch, Bytes input, const Term *term, uint64_t value, unsigned form) {
    if (term->detail == NUMERAL_VARINT)
        return write_varint(patch, term, value, form);
    Style style = style_of(input, term);
    uint64_t old = 0;
    if (term->guessed && numeral_read(input, term, term->detail, &old))
        value = (value - term->logged + old) & bits_mask(term->bits);
    char digits[MAX_NUMERAL];
    bool negative = value & bits_sign(term->bits);
    size_t count = term->detail
                       ? integer_digits(integer_size(term, value, form, &negative), term->detail,
                                        style.capitals, digits)
                       : real_digits(fabs(bits_to_real(value, term->bits)), term->bits, digits);
    /* A hand-written parser took the sign before the digits that the term stands for. */
    if (negative && term->guessed && style.start > 0 && input.data[style.start - 1] == '-') {
        style.start--;
        negative = false;
    }
    uint8_t text[2 * MAX_NUMERAL];
    size_t size = 0, old_size = style.end - style.start;
    if (negative)
        text[size++] = '-';
    if (style.has_prefix) {
        text[size++] = '0';
        text[size++] = 'x';
    }
    if (form & NUMERAL_PADDED && old_size <= MAX_NUMERAL && numeral_digit((uint8_t)digits[0]) < 16)
        while (size + count < old_size)
            text[size++] = '0';
    memcpy(text + size, digits, count);
    return patch_add(patch, style.start, old_size, (Bytes){text, size + count});
}
