/* Recognises hand-written parsers of numbers and digits by what they computed.
 *
 * A log holds the one path that a parser took: so many digits, each of them a letter or not. To
 * write more digits or other ones, the solver has to guess what the other paths do. */
#ifndef MIRAGE_SOLVE_METHODS_GUESS_H
#define MIRAGE_SOLVE_METHODS_GUESS_H

#include "solve/expr/trial.h"

typedef enum Guess {
    GUESS_DECIMAL,
    GUESS_HEXADECIMAL,
    GUESS_OCTAL,
    GUESS_VARINT,
    GUESS_HEX_DIGITS,
    GUESS_BASE64_DIGITS,
    GUESS_COUNT
} Guess;

/* Turns those of the first `count` terms that equal their bytes, read in this way, into numbers or
 * tables. Returns whether there were any. The trial must be unchanged. */
bool guess_apply(Trial *trial, Guess guess, uint32_t count);

#endif
