/* Divides time between stages by what each has lately found for what it cost. */
#ifndef MIRAGE_SCHEDULE_SHARES_H
#define MIRAGE_SCHEDULE_SHARES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_SHARES 64U

typedef struct Share {
    double floor; /* the part of the time that it gets whatever it finds; 0 turns it off */
    bool fixed;   /* it gets its floor and no more */
    size_t rival; /* an index plus 1, or 0: the floor falls, to a third, as that one yields more */
    double reward, nanos; /* recent ones */
    double due;           /* the time that it is owed */
    double wakes; /* having had nothing to do, it is owed nothing until this much has elapsed */
} Share;

/* Starts as `{0}`; the caller sets `count`, and each share's `floor` and `fixed`. */
typedef struct Shares {
    Share items[MAX_SHARES];
    size_t count;
    double elapsed;
} Shares;

/* The share that is owed the most, among those whose bit in `idle` is clear; `count` if none is. */
size_t shares_next(const Shares *shares, uint64_t idle);

/* Records a turn. The shares in `idle` were asked before it, had nothing to do, and now rest. */
void shares_spend(Shares *shares, size_t index, uint64_t idle, double nanos, double reward);

/* Records a reward that one share's work made possible in another's turn. */
void shares_credit(Share *share, double reward);

#endif
