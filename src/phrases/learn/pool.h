/* Keeps the phrases of accepted inputs, by their kind and by what stood beside them. */
#ifndef MIRAGE_PHRASES_LEARN_POOL_H
#define MIRAGE_PHRASES_LEARN_POOL_H

#include "phrases/learn/vocabulary.h"
#include "phrases/text/phrase.h"

typedef struct PhrasePool PhrasePool;

PhrasePool *pool_new(void);
void pool_free(PhrasePool *pool);

/* Copies the phrases of a text, unless they differ from known ones only in names that the input has
 * made up. The pool stops growing at some megabytes. */
void pool_add(PhrasePool *pool, const Lexed *lexed, const Vocabulary *vocabulary);

/* Each is empty if there is none, and valid until the next addition. Phrases that start in a rare
 * way are as likely as those that start in a common one. */
Bytes pool_draw(const PhrasePool *pool, PhraseKind kind, Rng *rng);
/* One of any kind that had the same neighbours as `place`, or at least the same on its left. */
Bytes pool_draw_for(const PhrasePool *pool, const Lexed *lexed, Phrase place, Rng *rng);

#endif
