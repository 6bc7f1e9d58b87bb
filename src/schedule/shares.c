#include "schedule/shares.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>

/* The past fades over this part of the campaign so far, since finds grow ever rarer. */
#define MEMORY_PART 0.15
#define LEAST_MEMORY_NANOS 2e8
/* Each share starts as if it had earned this much at the average rate. */
#define PRIOR_REWARD 1.0
/* How long a share that had nothing to do is left alone. */
#define REST_NANOS 1e7
/* How much of its floor a share keeps, however much more its rival yields. */
#define LEAST_FLOOR_PART (1.0 / 3)

static bool competes(const Shares *shares, size_t index) {
    return shares->items[index].floor > 0 && shares->items[index].wakes <= shares->elapsed;
}

size_t shares_next(const Shares *shares, uint64_t idle) {
    size_t best = shares->count;
    double most = -INFINITY;
    for (size_t i = 0; i < shares->count; i++) {
        /* One that rests is asked only if no other has anything to do. */
        double due = competes(shares, i) ? shares->items[i].due : -DBL_MAX;
        if (shares->items[i].floor > 0 && !(idle >> i & 1) && due > most) {
            most = due;
            best = i;
        }
    }
    return best;
}

/* A share's yield over that of all, whose reward is `rate` for each nanosecond. */
static double yield_ratio(const Share *share, double rate) {
    return (share->reward + PRIOR_REWARD) / (rate * share->nanos + PRIOR_REWARD);
}

static double floor_of(const Shares *shares, const Share *share, double rate) {
    if (!share->rival || !competes(shares, share->rival - 1))
        return share->floor;
    double part = yield_ratio(share, rate) / yield_ratio(&shares->items[share->rival - 1], rate);
    return share->floor * MIN(MAX(part, LEAST_FLOOR_PART), 1);
}

/* Sets each competing share's part of the time: its floor, and of the rest by its yield. */
static void divide(const Shares *shares, double *parts) {
    double reward = 0;
    double nanos = 1;
    for (size_t i = 0; i < shares->count; i++) {
        reward += shares->items[i].reward;
        nanos += shares->items[i].nanos;
    }
    double rate = reward / nanos;
    double fixed = 0;
    double floors = 0;
    double claims = 0;
    for (size_t i = 0; i < shares->count; i++) {
        const Share *share = &shares->items[i];
        if (!competes(shares, i))
            continue;
        *(share->fixed ? &fixed : &floors) += floor_of(shares, share, rate);
        double ratio = yield_ratio(share, rate);
        /* The cube lets the best share take nearly all. Without evidence, the floors decide. */
        parts[i] = share->fixed ? 0 : share->floor * ratio * ratio * ratio;
        claims += parts[i];
    }
    double free_part = MAX(1 - fixed, 0);
    for (size_t i = 0; i < shares->count; i++) {
        const Share *share = &shares->items[i];
        if (competes(shares, i))
            parts[i] = share->fixed ? share->floor
                                    : free_part * (floor_of(shares, share, rate) +
                                                   (1 - floors) * parts[i] / claims);
    }
}

void shares_spend(Shares *shares, size_t index, uint64_t idle, double nanos, double reward) {
    shares->elapsed += nanos;
    double kept = exp(-nanos / MAX(shares->elapsed * MEMORY_PART, LEAST_MEMORY_NANOS));
    for (size_t i = 0; i < shares->count; i++) {
        shares->items[i].reward *= kept;
        shares->items[i].nanos *= kept;
    }
    shares->items[index].reward += reward;
    shares->items[index].nanos += nanos;
    shares->items[index].due -= nanos;
    shares->items[index].wakes = 0;
    /* A find is work for all of them. */
    for (size_t i = 0; i < shares->count; i++)
        if (idle >> i & 1 || reward >= 1)
            shares->items[i].wakes = reward >= 1 ? 0 : shares->elapsed + REST_NANOS;

    double parts[MAX_SHARES] = {0};
    divide(shares, parts);
    double whole = 0;
    for (size_t i = 0; i < shares->count; i++)
        whole += parts[i];
    /* What a share was owed when it fell idle goes to the others, so the dues always add up to 0.
     */
    for (size_t i = 0; i < shares->count; i++)
        if (idle >> i & 1) {
            nanos += shares->items[i].due;
            shares->items[i].due = 0;
        }
    for (size_t i = 0; i < shares->count && whole > 0; i++)
        shares->items[i].due += parts[i] / whole * nanos;
}

void shares_credit(Share *share, double reward) {
    share->reward += reward;
}
