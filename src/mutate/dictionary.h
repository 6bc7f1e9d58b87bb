/* A set of tokens for mutators to insert, and the reader of dictionary files. */
#ifndef MIRAGE_MUTATE_DICTIONARY_H
#define MIRAGE_MUTATE_DICTIONARY_H

#include "base/buffer.h"
#include "base/error.h"

typedef struct Dictionary Dictionary;

#define DICTIONARY_MAX_TOKEN 1024U

Dictionary *dictionary_new(void);
void dictionary_free(Dictionary *dictionary);

/* Copies the token, unless it is empty or already there. */
void dictionary_add(Dictionary *dictionary, Bytes token);

/* Adds the tokens of a file in AFL's and libFuzzer's format, or of a folder with one in each file.
 */
bool dictionary_load(Dictionary *dictionary, const char *path, Error *error);

size_t dictionary_count(const Dictionary *dictionary);
/* Valid until the next addition. */
Bytes dictionary_token(const Dictionary *dictionary, size_t index);

#endif
