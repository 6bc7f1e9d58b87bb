/* Lists of compiler arguments, and the response and configuration files that hold more of them. */
#ifndef MIRAGE_CC_ARGUMENTS_H
#define MIRAGE_CC_ARGUMENTS_H

#include "base/memory.h"

/* Owns its strings. Starts as `{0}`. */
typedef LIST(char *) CompilerArguments;

/* Adds a copy of `argument`. */
void arguments_add(CompilerArguments *list, const char *argument);

/* Adds a copy of `argument`. If it is "@" and a pipe, the copy names a file that can be read twice.
 */
void arguments_add_rereadable(CompilerArguments *list, const char *argument);

/* Adds a copy of `argument`, or what it stands for if it is "@" and the name of a regular file. */
void arguments_expand(CompilerArguments *list, const char *argument);

/* Adds the words of one of clang's configuration files, and of the files that it includes. */
void arguments_read_config(CompilerArguments *list, const char *path);

/* The path of a file in memory that holds the words from `first` on, and serves as either kind of
 * file. The caller frees the path, which is NULL after a failure. */
char *arguments_write(const CompilerArguments *list, size_t first);

/* Puts a copy of `argument` before the one at `index`. */
void arguments_insert(CompilerArguments *list, size_t index, const char *argument);

/* Keeps the first `count`. */
void arguments_shorten(CompilerArguments *list, size_t count);

void arguments_free(CompilerArguments *list);

#endif
