/* Lists of compiler arguments, and the response files that hold more of them. */
#ifndef MIRAGE_CC_ARGUMENTS_H
#define MIRAGE_CC_ARGUMENTS_H

#include "base/memory.h"

/* Owns its strings. Starts as `{0}`. */
typedef LIST(char *) CompilerArguments;

/* Adds a copy of `argument`, or what it stands for if it is "@" and the name of a regular file. */
void arguments_expand(CompilerArguments *list, const char *argument);

/* Puts a copy of `argument` before the one at `index`. */
void arguments_insert(CompilerArguments *list, size_t index, const char *argument);

/* Keeps the first `count`. */
void arguments_shorten(CompilerArguments *list, size_t count);

void arguments_free(CompilerArguments *list);

#endif
