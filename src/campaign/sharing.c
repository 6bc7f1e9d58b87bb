#include "campaign/sharing.h"

#include <math.h>

/* Goes to all alike, since a campaign that has found nothing for long may yet break through. */
#define EVEN_PART 0.25
/* A gain counts half once a campaign has spent this part of its total again. */
#define HALF_LIFE 0.25

static double yield_of(const CoreClaim *claim) {
    return claim->retired || claim->recent_cost <= 0 ? 0 : claim->recent_gain / claim->recent_cost;
}

void sharing_account(CoreClaim *claims, size_t count, size_t index, double cost, double gain) {
    CoreClaim *own = &claims[index];
    own->spent += cost;
    double kept = cost > 0 ? exp2(-cost / (HALF_LIFE * own->spent)) : 1;
    own->recent_gain = own->recent_gain * kept + gain;
    own->recent_cost = own->recent_cost * kept + cost;
    own->credit -= cost;

    double yields = 0, active = 0;
    for (size_t i = 0; i < count; i++) {
        yields += yield_of(&claims[i]);
        active += !claims[i].retired;
    }
    /* Before all have begun, the first would seem to be the only one that finds anything. */
    for (size_t i = 0; i < count; i++)
        if (!claims[i].retired && !claims[i].has_begun)
            yields = 0;
    for (size_t i = 0; i < count; i++) {
        if (claims[i].retired)
            continue;
        double by_yield = yields > 0 ? yield_of(&claims[i]) / yields : 1 / active;
        claims[i].credit += cost * (EVEN_PART / active + (1 - EVEN_PART) * by_yield);
    }
}

static bool is_newcomer(const CoreClaim *claim) {
    return !claim->has_begun && !claim->cores;
}

static bool comes_before(const CoreClaim *a, const CoreClaim *b, double cost) {
    if (is_newcomer(a) || is_newcomer(b))
        return is_newcomer(a) && (!is_newcomer(b) || a->age < b->age);
    return a->credit - a->cores * cost > b->credit - b->cores * cost;
}

void sharing_assign(CoreClaim *claims, size_t count, unsigned cores, double cost) {
    for (; cores; cores--) {
        CoreClaim *best = NULL;
        for (CoreClaim *claim = claims; claim < claims + count; claim++)
            if (claim->wants && !claim->retired && (!best || comes_before(claim, best, cost)))
                best = claim;
        if (!best)
            return;
        best->cores++;
    }
}
