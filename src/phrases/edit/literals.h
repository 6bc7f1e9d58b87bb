/* Makes up numbers and operators, and changes what strings hold. */
#ifndef MIRAGE_PHRASES_EDIT_LITERALS_H
#define MIRAGE_PHRASES_EDIT_LITERALS_H

#include "phrases/learn/language.h"

/* Each appends to `text`. */
void literals_add_number(Buffer *text, Rng *rng);
void literals_add_operator(Buffer *text, const Language *language, Rng *rng);
/* A mutant of `string`, in the same quotes. It is a new one if `string` is empty. */
void literals_add_string(Buffer *text, Bytes string, const Language *language, Rng *rng);

#endif
