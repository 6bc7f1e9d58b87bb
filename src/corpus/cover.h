/* Chooses few traces that together have every feature: every bucket of every counter. */
#ifndef MIRAGE_CORPUS_COVER_H
#define MIRAGE_CORPUS_COVER_H

#include "coverage/trace.h"

#include <stdbool.h>

typedef struct Cover Cover;

Cover *cover_new(void);
void cover_free(Cover *cover);

/* Traces are numbered from 0. Of two that would add as much, the lighter is chosen. */
void cover_add(Cover *cover, Trace trace, size_t weight);

/* Sets `chosen` for each trace, and returns how many are. None of them could be spared. Call once.
 */
size_t cover_choose(Cover *cover, bool *chosen);

size_t cover_feature_count(const Cover *cover);
size_t cover_counter_count(const Cover *cover);

#endif
