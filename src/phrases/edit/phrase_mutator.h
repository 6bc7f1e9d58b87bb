/* Makes mutants of a text that the target is likely to accept, and learns from their grades. */
#ifndef MIRAGE_PHRASES_EDIT_PHRASE_MUTATOR_H
#define MIRAGE_PHRASES_EDIT_PHRASE_MUTATOR_H

#include "phrases/learn/grader.h"
#include "phrases/learn/language.h"

typedef struct PhraseMutator PhraseMutator;

/* What was done to make one mutant. */
typedef struct PhraseRecipe {
    Traits syntax, meaning;
    uint32_t editors; /* a bit for each that was used */
    Extent changed;   /* by the last of them */
} PhraseRecipe;

/* What became of it. */
typedef struct PhraseOutcome {
    Grade host, grade;
    float reward, cost;
} PhraseOutcome;

/* The pointers must outlive the mutator. */
PhraseMutator *phrase_mutator_new(Language *language, Rng *rng);
void phrase_mutator_free(PhraseMutator *mutator);

/* Chooses the text that mutants are made of, which must last until another is chosen. Changes are
 * likelier near the offset `focus`, if the text has that. */
void phrase_mutator_set_host(PhraseMutator *mutator, Bytes text, Grade grade, size_t focus);

/* The mutant is valid until the next call. It may be the host, if no change can be found. */
Bytes phrase_mutator_mutate(PhraseMutator *mutator, PhraseRecipe *recipe);

void phrase_mutator_learn(PhraseMutator *mutator, Bytes mutant, const PhraseRecipe *recipe,
                          PhraseOutcome outcome);

#endif
