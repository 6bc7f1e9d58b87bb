/* Writes new phrases for a text, from the pool, the vocabulary and the text's own names. */
#ifndef MIRAGE_PHRASES_EDIT_WRITER_H
#define MIRAGE_PHRASES_EDIT_WRITER_H

#include "phrases/learn/language.h"

/* Its user sets the first three, and empties `out` when it wants to. */
typedef struct PhraseWriter {
    const Language *language;
    const Lexed *host; /* the text that the phrases are for */
    Rng *rng;
    Buffer out;
    Lexed borrowed;
} PhraseWriter;

void writer_free(PhraseWriter *writer);

/* Writes a form, in which capitals stand for what is drawn, and all else for itself:
 *   V a value, A up to three values with commas between, S a statement, O an operator,
 *   W a word of the target, X one close to the last of those, K a keyword,
 *   N a name of the host, M the last such name again, E `hole`. */
void writer_add_form(PhraseWriter *writer, const char *form, Bytes hole);

/* Writes a phrase of another text, with the names that it made up changed to the host's, each
 * wherever it occurs. A `hole` that is not empty takes the place of one inner phrase of `kind`. */
void writer_add_borrowed(PhraseWriter *writer, Bytes phrase, PhraseKind kind, Bytes hole);

/* Writes what ends a statement, unless that has just been written. */
void writer_end_statement(PhraseWriter *writer);

#endif
