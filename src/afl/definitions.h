/* Lists of "NAME=VALUE", and their spelling in AFL_TARGET_ENV: with spaces between them, and with
 * single or double quotes around a value that has spaces. Nothing is escaped. */
#ifndef MIRAGE_AFL_DEFINITIONS_H
#define MIRAGE_AFL_DEFINITIONS_H

#include "base/file.h"

/* The value of the variable whose name starts `name`, up to any "=". NULL if the list lacks it. */
const char *definitions_find(const PathList *definitions, const char *name);

/* Adds a copy, in place of any that has the same name. The list stays sorted. */
void definitions_put(PathList *definitions, const char *definition);

/* Puts each one of `text`. The error quotes the part that is wrong. */
bool definitions_parse(const char *text, PathList *definitions, Error *error);

/* What `definitions_parse` reads as the same list. The caller frees it. */
char *definitions_spell(const PathList *definitions);

#endif
