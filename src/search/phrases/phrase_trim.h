/* Removes the phrases that an entry does not need for the edges that it is the best entry of. */
#ifndef MIRAGE_SEARCH_PHRASES_PHRASE_TRIM_H
#define MIRAGE_SEARCH_PHRASES_PHRASE_TRIM_H

#include "phrases/learn/grader.h"
#include "phrases/learn/language.h"
#include "search/phrases/passage.h"

/* Whether an entry is the best of any edge, and so has anything to be trimmed for. */
bool phrase_trim_has_edges(Corpus *corpus, const Entry *entry);

/* Returns a new entry with those edges, a grade no worse and a shorter `passage`, or else `entry`.
 *  The old entry stays, with the counts of its loops. */
Entry *phrase_trim(Runner *runner, const Language *language, const Grader *grader, Entry *entry,
                   Passage passage);

#endif
