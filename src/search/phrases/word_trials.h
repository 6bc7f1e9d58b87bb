/* Tries each of a target's words as a value, as a function and as an object, and then as a member
 * of each object that there is. A built-in such as `math.floor(1)` shows no new code until all of
 * it is right, so random changes would seldom find it. */
#ifndef MIRAGE_SEARCH_PHRASES_WORD_TRIALS_H
#define MIRAGE_SEARCH_PHRASES_WORD_TRIALS_H

#include "phrases/learn/grader.h"
#include "phrases/learn/language.h"
#include "search/phrases/passage.h"

typedef struct WordTrials WordTrials;

/* The pointers must outlive the trials. */
WordTrials *word_trials_new(Runner *runner, Language *language, const Grader *grader);
void word_trials_free(WordTrials *trials);

/* Looks in and around an accepted passage for the place of a value, unless one is known. Unless the
 * caller has lost `patience`, that must be a place where the call of an unknown name is an error.
 */
void word_trials_find_place(WordTrials *trials, Passage passage, bool patience);

/* Runs up to `most` trials. Returns false if there are none to run. */
bool word_trials_run(WordTrials *trials, size_t most);

#endif
