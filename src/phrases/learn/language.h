/* All that has been learnt about the language that a target reads. */
#ifndef MIRAGE_PHRASES_LEARN_LANGUAGE_H
#define MIRAGE_PHRASES_LEARN_LANGUAGE_H

#include "mutate/dictionary.h"
#include "phrases/learn/odds.h"
#include "phrases/learn/pool.h"

typedef struct Language {
    unsigned comments;   /* as for `lexemes_read` */
    Dictionary *strings; /* the target's own, and the tokens of dictionaries */
    Vocabulary *vocabulary;
    PhrasePool *pool;
    Odds *syntax;  /* that a text is parsed */
    Odds *meaning; /* that one that is parsed has no error either */
} Language;

Language language_new(void);
void language_free(Language *language);

/* Adds the strings and the words of a program or a library. */
void language_add_program(Language *language, const char *path);
void language_add_string(Language *language, Bytes string);

/* Splits a text as the target would, as far as that is known. */
void language_read(const Language *language, Lexed *lexed, Bytes text);

/* Takes the phrases of a text that was accepted. */
void language_add_text(Language *language, const Lexed *lexed);

/* Add the traits for each of the odds that `after` has gained when `changed` was written. */
void language_syntax_traits(const Lexed *before, const Lexed *after, Extent changed,
                            Traits *traits);
void language_meaning_traits(const Language *language, const Lexed *after, Extent changed,
                             Traits *traits);

#endif
