/* Finds syntax that no entry has, one lexeme at a time. A parser stops at the first lexeme that it
 * cannot use, so it could use one if its lexer goes on to a long number behind it. */
#ifndef MIRAGE_SEARCH_PHRASES_WALKER_H
#define MIRAGE_SEARCH_PHRASES_WALKER_H

#include "phrases/learn/grader.h"
#include "phrases/learn/language.h"
#include "search/phrases/passage.h"

typedef struct Walker Walker;

/* The pointers must outlive the walker. */
Walker *walker_new(Runner *runner, Language *language, const Grader *grader, Rng *rng);
void walker_free(Walker *walker);

/* Carries some start of an accepted passage on, and pools what the parser takes as complete. Soon
 * runs nothing any more for a target that reads on after an error. */
void walker_walk(Walker *walker, Passage passage);

#endif
