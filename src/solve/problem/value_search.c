#include "solve/problem/value_search.h"

#include "base/memory.h"

#include <math.h>

/* What a measurement costs beyond its terms. */
#define MEASURE_FUEL 3
/* Room for backtracking: an even derivative leaves each bit open until the next is tried. */
#define LIFTS_PER_BIT 8
/* A faster growth brackets sooner, but more often leaps past an overflow. */
#define STEP_GROWTH 4
/* Steps that lead away from the goal before a direction is given up. */
#define MAX_SETBACKS 3

static Gap measure(ValueSearch *search, uint64_t value) {
    if ((*search->fuel -= MEASURE_FUEL) <= 0)
        return (Gap){0};
    Gap gap = search->measure(search->context, value);
    bool closer = !search->best_gap.known || fabs(gap.distance) < fabs(search->best_gap.distance);
    if (gap.met || (gap.known && closer && !search->best_gap.met && !isnan(gap.distance))) {
        search->best = value;
        search->best_gap = gap;
    }
    return gap;
}

bool value_search_sweep(ValueSearch *search, uint64_t limit) {
    uint64_t all = bits_mask(search->bits);
    for (uint64_t i = 0; i < limit && i <= all && *search->fuel > 0; i++) {
        uint64_t step = i & 1 ? i / 2 + 1 : -(i / 2);
        if (measure(search, (search->start + step) & all).met)
            return true;
    }
    return false;
}

static bool lift(ValueSearch *search, uint64_t value, Gap gap, unsigned bit, int *tries) {
    if (gap.met || !gap.known || bit == search->bits || gap.wrong & bits_mask(bit))
        return gap.met;
    if (!(gap.wrong >> bit & 1) && lift(search, value, gap, bit + 1, tries))
        return true;
    if (--*tries < 0)
        return false;
    value ^= UINT64_C(1) << bit;
    return lift(search, value, measure(search, value), bit + 1, tries);
}

/* Zero is the second start because small roots are the likeliest, and the easiest to get stuck on
 * from afar: each of their leading zeros is a choice that shows late. */
bool value_search_lift(ValueSearch *search) {
    int tries = LIFTS_PER_BIT * (int)search->bits / 2;
    if (lift(search, search->start, measure(search, search->start), 0, &tries))
        return true;
    if (tries >= 0) /* every branch died: another start would only visit them again */
        return false;
    tries = LIFTS_PER_BIT * (int)search->bits / 2;
    return lift(search, 0, measure(search, 0), 0, &tries);
}

static bool looks_linear(ValueSearch *search, Gap origin) {
    static const uint64_t flips[] = {0x9e3779b97f4a7c15U, 0xbf58476d1ce4e5b9U,
                                     0x9e3779b97f4a7c15U ^ 0xbf58476d1ce4e5b9U};
    uint64_t sum = origin.wrong;
    for (size_t i = 0; i < COUNT_OF(flips) && origin.known; i++) {
        origin = measure(search, search->start ^ (flips[i] & bits_mask(search->bits)));
        sum ^= origin.wrong;
    }
    return origin.known && sum == 0;
}

/* Flipping `cause` in the variable flips `effect` in the result. */
typedef struct Flip {
    uint64_t cause, effect;
} Flip;

static Flip reduce(const Flip *basis, Flip flip) {
    while (flip.effect && basis[bits_lowest(flip.effect)].effect) {
        const Flip *known = &basis[bits_lowest(flip.effect)];
        flip = (Flip){flip.cause ^ known->cause, flip.effect ^ known->effect};
    }
    return flip;
}

bool value_search_linear(ValueSearch *search) {
    Gap origin = measure(search, search->start);
    if (!looks_linear(search, origin))
        return search->best_gap.met;
    Flip basis[64] = {0};
    for (unsigned bit = 0; bit < search->bits; bit++) {
        uint64_t cause = UINT64_C(1) << bit;
        Gap gap = measure(search, search->start ^ cause);
        Flip flip = reduce(basis, (Flip){cause, gap.known ? gap.wrong ^ origin.wrong : 0});
        if (flip.effect)
            basis[bits_lowest(flip.effect)] = flip;
        *search->fuel -= bit / 4;
    }
    Flip answer = reduce(basis, (Flip){0, origin.wrong});
    if (!answer.effect)
        measure(search, search->start ^ answer.cause);
    return search->best_gap.met;
}

typedef struct Point {
    uint64_t rank;
    Gap gap;
} Point;

static Point point_at(ValueSearch *search, uint64_t rank) {
    Point point = {rank, measure(search, bits_unrank(rank, search->bits, search->order))};
    point.gap.known &= point.gap.met || !isnan(point.gap.distance);
    return point;
}

static uint64_t span_between(Point a, Point b) {
    return a.rank < b.rank ? b.rank - a.rank : a.rank - b.rank;
}

static bool has_crossed(Point from, Point to) {
    return to.gap.met || (from.gap.distance < 0) != (to.gap.distance < 0);
}

/* At least 1 and at most `limit`, which is also the answer for what is not a number. */
static uint64_t step_within(double step, uint64_t limit) {
    if (!(step < (double)limit))
        return limit;
    return step < 1 ? 1 : MIN((uint64_t)step, limit);
}

/* Two secants settle a straight line; a bisection after them bounds the cost of any other. */
static void narrow(ValueSearch *search, Point near, Point far) {
    for (unsigned turn = 0; span_between(near, far) > 1; turn++) {
        if (far.gap.met && far.gap.distance == 0)
            return;
        uint64_t span = span_between(near, far);
        double share = near.gap.distance / (near.gap.distance - far.gap.distance);
        bool secant = (turn < 2 || turn % 2) && share >= 0 && share <= 1;
        uint64_t step = secant ? step_within(share * (double)span + 0.5, span - 1) : span / 2;
        Point middle = point_at(search, near.rank < far.rank ? near.rank + step : near.rank - step);
        if (!middle.gap.known)
            return;
        *(has_crossed(near, middle) ? &far : &near) = middle;
    }
}

static bool gallop(ValueSearch *search, Point from, bool upwards) {
    uint64_t step = 1, rank = from.rank, all = bits_mask(search->bits);
    unsigned newtons = 0;
    for (unsigned setbacks = 0; setbacks < MAX_SETBACKS && rank != (upwards ? all : 0);) {
        step = MIN(step, upwards ? all - rank : rank);
        rank = upwards ? rank + step : rank - step;
        Point to = point_at(search, rank);
        if (to.gap.known && has_crossed(from, to)) {
            narrow(search, from, to);
            break;
        }
        double gain = fabs(from.gap.distance) - fabs(to.gap.distance);
        uint64_t limit = step > all / STEP_GROWTH ? all : step * STEP_GROWTH;
        bool closer = to.gap.known && gain > 0;
        step = closer && newtons < search->bits
                   ? step_within(fabs(to.gap.distance) / gain * (double)step + 1, limit)
                   : limit;
        newtons += step < limit;
        setbacks += !to.gap.known || gain < 0;
        from = to.gap.known ? to : from;
    }
    return search->best_gap.met;
}

static bool slope_from(ValueSearch *search, uint64_t value) {
    Point from = point_at(search, bits_rank(value, search->bits, search->order));
    if (from.gap.met || !from.gap.known)
        return from.gap.met;
    return gallop(search, from, true) || gallop(search, from, false);
}

/* From a meaningless start the function has often overflowed; near zero it has not. */
bool value_search_slope(ValueSearch *search) {
    uint64_t small = search->order == ORDER_REAL ? bits_from_real(1, search->bits) : 0;
    return slope_from(search, search->start) ||
           (search->start != small && slope_from(search, small));
}
