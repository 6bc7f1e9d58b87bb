/* Writes a number as text in place of another, in the style of the one that was there. */
#ifndef MIRAGE_SOLVE_PROBLEM_NUMERAL_H
#define MIRAGE_SOLVE_PROBLEM_NUMERAL_H

#include "solve/problem/patch.h"
#include "taintlog/term.h"

/* A form is a set of these. */
enum {
    NUMERAL_PADDED = 1,     /* with zeros in front, to the length of the old text */
    NUMERAL_OTHER_SIGN = 2, /* if its top bit is set: a decimal without sign, any other with */
    NUMERAL_FORMS = 4
};

/* The base of LEB128: the lowest seven bits first, and the top bit set in all bytes but the last.
 */
#define NUMERAL_VARINT 128U

/* The value of a digit in any base up to 36, or 36 for what is none. */
unsigned numeral_digit(uint8_t character);

/* Whether the bytes behind a term are all digits, and few enough for their value to fit. */
bool numeral_read(Bytes input, const Term *term, unsigned base, uint64_t *value);

/* Adds the edit that gives a MIRAGE_OP_NUMBER term this value. Fails if that does not fit.
 * A guessed term may differ from its digits by a constant. */
bool numeral_write(Patch *patch, Bytes input, const Term *term, uint64_t value, unsigned form);

#endif
