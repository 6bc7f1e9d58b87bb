/* Decides when a worker retires the entries that others cover, and takes their bytes out of memory.
 * Until then they still serve for splices, so it waits until they weigh much. */
#ifndef MIRAGE_WORKER_RETIREMENT_H
#define MIRAGE_WORKER_RETIREMENT_H

#include "corpus/corpus.h"

/* Starts as `{0}`, but for the first two. */
typedef struct Retirement {
    InputSpace *space;
    size_t least_bytes;  /* that are worth the work */
    unsigned generation; /* of the space, for which the corpus has been renewed */
    size_t unused_bytes; /* of inputs in that generation that never became entries */
    unsigned steps;
} Retirement;

/* For the time between two turns. Returns whether it has retired entries. */
bool retirement_step(Retirement *retirement, Corpus *corpus);

#endif
