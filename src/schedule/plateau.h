/* Says when a search has all but stopped finding edges. */
#ifndef MIRAGE_SCHEDULE_PLATEAU_H
#define MIRAGE_SCHEDULE_PLATEAU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Progress is growth of the edges by this fraction. */
#define PLATEAU_PROGRESS_ONE_IN 100U

/* Starts as `{0}`. Times count only the search's own turns. */
typedef struct Plateau {
    uint64_t nanos;
    uint64_t progress_nanos; /* when it last made progress */
    size_t progress_edges;   /* that it had then */
} Plateau;

/* Records a turn, and the edges that are covered after it. */
static inline void plateau_note(Plateau *plateau, uint64_t nanos, size_t edges) {
    plateau->nanos += nanos;
    if (edges > plateau->progress_edges + plateau->progress_edges / PLATEAU_PROGRESS_ONE_IN) {
        plateau->progress_edges = edges;
        plateau->progress_nanos = plateau->nanos;
    }
}

/* Whether it has made no progress for `patience`, nor for the latter half of its time. */
static inline bool plateau_is_reached(const Plateau *plateau, uint64_t patience) {
    uint64_t since = plateau->nanos - plateau->progress_nanos;
    return since >= patience && since >= plateau->progress_nanos;
}

#endif
