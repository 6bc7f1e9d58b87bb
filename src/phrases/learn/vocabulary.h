/* The words that a target may know, and what its answers have shown about each. */
#ifndef MIRAGE_PHRASES_LEARN_VOCABULARY_H
#define MIRAGE_PHRASES_LEARN_VOCABULARY_H

#include "base/rng.h"
#include "phrases/text/lexemes.h"

typedef struct Vocabulary Vocabulary;

/* How a word is used: a set of these. */
enum {
    ROLE_MEMBER = 1, /* after a dot */
    ROLE_CALLED = 2, /* before a parenthesis */
    ROLE_OWNER = 4,  /* before a dot */
    ROLES = 8
};

unsigned vocabulary_role(const Lexed *lexed, size_t index);

Vocabulary *vocabulary_new(void);
void vocabulary_free(Vocabulary *vocabulary);

/* Adds the words in one of the target's strings. Those of a string without spaces are likely to be
 * names, and are drawn far more often than those of a message. */
void vocabulary_add_string(Vocabulary *vocabulary, Bytes string, bool may_be_name);

/* Whether a word is the target's, and so no name that an input has made up. */
bool vocabulary_has(const Vocabulary *vocabulary, uint32_t hash);

bool vocabulary_is_keyword(const Vocabulary *vocabulary, uint32_t hash);
/* Turns the words that are keywords into such lexemes. */
void vocabulary_mark_keywords(const Vocabulary *vocabulary, Lexed *lexed);

/* Notes whether the parser took a word and a name for each other. */
void vocabulary_note_exchange(Vocabulary *vocabulary, Bytes bytes, bool accepted);
/* Whether it is still worth a run to find that out. */
bool vocabulary_may_ask(Vocabulary *vocabulary, Bytes bytes);

/* A word keeps its index. Its bytes are valid until the next word is added. */
size_t vocabulary_count(const Vocabulary *vocabulary);
Bytes vocabulary_word(const Vocabulary *vocabulary, size_t index);
bool vocabulary_is_name(const Vocabulary *vocabulary, size_t index);

/* Notes that a word was used without an error, or in an input that reached new code. */
void vocabulary_note_use(Vocabulary *vocabulary, uint32_t hash, unsigned role, bool is_find);

/* Each is empty if there is nothing to draw, and valid until the next word is added. */
Bytes vocabulary_draw(const Vocabulary *vocabulary, unsigned role, Rng *rng);
Bytes vocabulary_draw_keyword(const Vocabulary *vocabulary, Rng *rng);
/* One that the target has close to this one, such as another row of the same table. */
Bytes vocabulary_draw_near(const Vocabulary *vocabulary, uint32_t hash, Rng *rng);

#endif
