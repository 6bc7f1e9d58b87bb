/* Finds the constant strings of a target's file. */
#ifndef MIRAGE_PHRASES_LEARN_PROGRAM_STRINGS_H
#define MIRAGE_PHRASES_LEARN_PROGRAM_STRINGS_H

#include "mutate/dictionary.h"

/* Adds those that code or data points to, in the order of the pointers, which keeps the rows of a
 * table together. The words that nothing is seen to point to go to `others`. Adds nothing if the
 * file cannot be read. A long string is added line by line. */
void program_strings_load(Dictionary *strings, Dictionary *others, const char *path);

#endif
