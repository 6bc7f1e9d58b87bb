#include "schedule/shares.h"

#include "base/memory.h"
#include "base/tune.h"

#include <math.h>

/* The past fades over this part of the campaign so far, since finds grow ever rarer. */
#define MEMORY_PART 0.15
#define LEAST_MEMORY_NANOS 2e8
/* Each share starts as if it had earned this much at the average rate. */
#define PRIOR_REWARD 1.0
/* How long a share that had nothing to do is left alone. */
#define REST_NANOS 2e7
/* What a share can overdraw, so that one very long turn is not paid for without end. */
#define MOST_OWING_NANOS 2e9

static bool competes(const Shares *shares, size_t index, uint32_t idle) {
    return shares->items[index].floor > 0 && !(idle >> index & 1);
}

size_t shares_next(const Shares *shares, uint32_t idle) {
    size_t best = shares->count;
    for (size_t i = 0; i < shares->count; i++)
        if (competes(shares, i, idle) &&
            (best == shares->count || shares->items[i].due > shares->items[best].due))
            best = i;
    return best;
}

/* Sets each competing share's part of the time: its floor, and of the rest by its yield. */
static void divide(const Shares *shares, uint32_t idle, double *parts) {
    double reward = 0;
    double nanos = 1;
    for (size_t i = 0; i < shares->count; i++) {
        reward += shares->items[i].reward;
        nanos += shares->items[i].nanos;
    }
    double fixed = 0;
    double floors = 0;
    double claims = 0;
    for (size_t i = 0; i < shares->count; i++) {
        const Share *share = &shares->items[i];
        if (!competes(shares, i, idle))
            continue;
        *(share->fixed ? &fixed : &floors) += share->floor;
        double ratio =
            (share->reward + PRIOR_REWARD) / (reward * share->nanos / nanos + PRIOR_REWARD);
        parts[i] =
            share->fixed ? 0 : pow(share->floor, TUNE(FLOORPOW, 0.5)) * pow(ratio, TUNE(SHARP, 3));
        claims += parts[i];
    }
    double free_part = MAX(1 - fixed, 0);
    for (size_t i = 0; i < shares->count; i++) {
        const Share *share = &shares->items[i];
        if (competes(shares, i, idle))
            parts[i] = share->fixed ? share->floor
                                    : free_part * (share->floor + (1 - floors) * parts[i] / claims);
    }
}

void shares_spend(Shares *shares, size_t index, uint32_t idle, double nanos, double reward) {
    shares->elapsed += nanos;
    double kept = exp(-nanos / MAX(shares->elapsed * MEMORY_PART, LEAST_MEMORY_NANOS));
    for (size_t i = 0; i < shares->count; i++) {
        shares->items[i].reward *= kept;
        shares->items[i].nanos *= kept;
    }
    shares->items[index].reward += reward;
    shares->items[index].nanos += nanos;
    shares->items[index].due -= nanos;

    double parts[MAX_SHARES] = {0};
    divide(shares, idle, parts);
    double most = -MOST_OWING_NANOS;
    for (size_t i = 0; i < shares->count; i++) {
        Share *share = &shares->items[i];
        share->due = MAX(share->due + parts[i] * nanos, -MOST_OWING_NANOS);
        if (competes(shares, i, idle))
            most = MAX(most, share->due);
    }
    /* Only differences count. An idle share is asked again after the others have had some turns. */
    for (size_t i = 0; i < shares->count; i++) {
        Share *share = &shares->items[i];
        share->due = idle >> i & 1 ? -REST_NANOS * share->floor : share->due - most;
    }
}

void shares_credit(Shares *shares, size_t index, double reward) {
    shares->items[index].reward += reward;
}
