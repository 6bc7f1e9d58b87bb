/* The seeds and entries that one checker of one worker has yet to see. The workers divide the
 * seeds, and each has its own finds. */
#ifndef MIRAGE_CHECKER_BACKLOG_H
#define MIRAGE_CHECKER_BACKLOG_H

#include "base/map.h"
#include "exchange/exchange.h"

/* The caller sets the first group, and zeroes the rest. */
typedef struct Backlog {
    Exchange *exchange;
    unsigned worker, workers;
    const Map *failing; /* the hashes of inputs to pass over */

    size_t offers_seen, oldest;
    LIST(size_t) waiting; /* indices of offers, from `oldest` on */
    bool took_newest;
} Backlog;

/* Takes the newest and the oldest by turns, so that neither finds nor seeds wait for the others. */
bool backlog_take(Backlog *backlog, Bytes *input);

bool backlog_has_seeds(Backlog *backlog);
void backlog_free(Backlog *backlog);

#endif
