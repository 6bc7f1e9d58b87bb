#include "phrases/learn/grader.h"

/* A sign parts at least this many pairs, and this share of them. */
#define LEAST_PARTED 5
#define LEAST_PARTED_SHARE 0.08
/* A stray sign does no harm in a comment or a string, so this share of broken inputs may pass. */
#define LEAK 0.25
/* Errors have many causes, and a sign of acceptance is blind to none. So it is preferred. */
#define ACCEPTANCE_BONUS 1.2
/* At least this share of ordinary inputs must be clean, and as many fail, for that to be seen. */
#define LEAST_ERROR_SHARE 0.04
#define MAX_PAIRS 2048U

void grader_free(Grader *grader) {
    free(grader->tallies.items);
}

static CounterTally *tally_of(Grader *grader, Hit hit) {
    size_t needed = (size_t)hit_counter(hit) + 1;
    if (needed > grader->tallies.count) {
        LIST_RESERVE(&grader->tallies, needed);
        grader->tallies.count = needed;
    }
    return &grader->tallies.items[needed - 1];
}

void grader_add_model(Grader *grader, Trace trace) {
    for (size_t i = 0; i < trace.size; i++)
        tally_of(grader, trace.hits[i])->in_model = true;
}

void grader_add_pair(Grader *grader, Trace ordinary, Trace broken) {
    for (size_t i = 0; i < ordinary.size; i++)
        tally_of(grader, ordinary.hits[i])->ordinary++;
    for (size_t i = 0; i < broken.size; i++)
        tally_of(grader, broken.hits[i])->broken++;
    if (++grader->pairs < MAX_PAIRS)
        return;
    grader->pairs /= 2;
    for (size_t i = 0; i < grader->tallies.count; i++) {
        grader->tallies.items[i].ordinary /= 2;
        grader->tallies.items[i].broken /= 2;
    }
}

static double worth_as_sign(const Grader *grader, CounterTally tally) {
    double pairs = grader->pairs;
    int parted = abs(tally.ordinary - tally.broken);
    if (parted < LEAST_PARTED || parted < LEAST_PARTED_SHARE * pairs)
        return 0;
    if (tally.broken > tally.ordinary)
        return tally.broken >= (1 - LEAK) * pairs ? parted : 0;
    return tally.broken <= LEAK * tally.ordinary ? parted * ACCEPTANCE_BONUS : 0;
}

/* Keeps the present one unless another is better by more than chance. */
static uint32_t choose_sign(const Grader *grader) {
    const CounterTally *tallies = grader->tallies.items;
    double most = grader->sign ? worth_as_sign(grader, tallies[grader->sign - 1]) * 1.01 : 0;
    uint32_t best = most > 0 ? grader->sign : 0;
    for (size_t i = 0; i < grader->tallies.count; i++) {
        double worth = worth_as_sign(grader, tallies[i]);
        if (worth > most) {
            most = worth;
            best = (uint32_t)i + 1;
        }
    }
    return best;
}

/* Syntax errors hit it, and so do more of the ordinary inputs than were `rejected`, but not all. */
static bool may_show_errors(const Grader *grader, CounterTally tally, unsigned rejected) {
    double pairs = grader->pairs, margin = MAX(LEAST_ERROR_SHARE * pairs, 2);
    return !tally.in_model && tally.broken >= (1 - LEAK / 2) * pairs &&
           tally.ordinary >= rejected + margin && tally.ordinary + margin <= tally.broken;
}

/* The code that reports any error has many counters that are always hit together. A helper that it
 * shares with good runs has few. */
static uint32_t choose_error(const Grader *grader) {
    const CounterTally *tallies = grader->tallies.items;
    unsigned rejected = grader->sign ? tallies[grader->sign - 1].ordinary : 0;
    if (grader->sign && !grader->sign_rejects)
        rejected = grader->pairs - MIN(rejected, grader->pairs);
    uint32_t alike[2 * MAX_PAIRS] = {0}, best = 0;
    for (size_t i = 0; i < grader->tallies.count; i++)
        if (may_show_errors(grader, tallies[i], rejected))
            alike[tallies[i].ordinary]++;
    if (grader->error && may_show_errors(grader, tallies[grader->error - 1], rejected))
        best = grader->error;
    for (size_t i = 0; i < grader->tallies.count; i++)
        if (may_show_errors(grader, tallies[i], rejected) &&
            (!best || alike[tallies[i].ordinary] > alike[tallies[best - 1].ordinary]))
            best = (uint32_t)i + 1;
    return best;
}

void grader_decide(Grader *grader) {
    uint32_t old_sign = grader->sign, old_error = grader->error;
    grader->sign = choose_sign(grader);
    if (grader->sign) {
        CounterTally tally = grader->tallies.items[grader->sign - 1];
        grader->sign_rejects = tally.broken > tally.ordinary;
    }
    grader->error = choose_error(grader);
    grader->version += grader->sign != old_sign || grader->error != old_error;
}

unsigned trace_count(Trace trace, uint32_t counter) {
    size_t low = 0, high = trace.size;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (hit_counter(trace.hits[middle]) < counter)
            low = middle + 1;
        else
            high = middle;
    }
    return low < trace.size && hit_counter(trace.hits[low]) == counter ? hit_count(trace.hits[low])
                                                                       : 0;
}

Grade grader_grade(const Grader *grader, Trace trace) {
    if (grader->sign && (trace_count(trace, grader->sign - 1) > 0) == grader->sign_rejects)
        return GRADE_REJECTED;
    return grader->error && trace_count(trace, grader->error - 1) ? GRADE_FAILED : GRADE_CLEAN;
}
