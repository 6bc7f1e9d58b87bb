#include "phrases/learn/odds.h"

#include "base/memory.h"
#include "base/rng.h"

#define SLOTS (1U << 18)
/* What a trait starts with: it is likely to be accepted, and one rejection says much. */
#define PRIOR_ACCEPTED 0.45F
#define PRIOR_BLAMED 0.05F
/* The past is halved at this many trials, as what counts as accepted may have changed. */
#define MAX_TRIALS 512

typedef struct TraitRecord {
    float accepted, blamed;
} TraitRecord;

struct Odds {
    TraitRecord records[SLOTS];
};

void traits_add(Traits *traits, uint64_t trait) {
    if (traits->count < MAX_TRAITS)
        traits->items[traits->count++] = (uint32_t)rng_mix(trait);
}

Odds *odds_new(void) {
    return memory_map(sizeof(Odds));
}

void odds_free(Odds *odds) {
    memory_unmap(odds, sizeof *odds);
}

static float chance(const TraitRecord *record) {
    float accepted = record->accepted + PRIOR_ACCEPTED;
    return accepted / (accepted + record->blamed + PRIOR_BLAMED);
}

float odds_of(const Odds *odds, const Traits *traits) {
    float product = 1;
    for (size_t i = 0; i < traits->count && product > 1e-20F; i++)
        product *= chance(&odds->records[traits->items[i] % SLOTS]);
    return product;
}

void odds_learn(Odds *odds, const Traits *traits, bool accepted) {
    float doubt = accepted ? 0 : MAX(1 - odds_of(odds, traits), 1e-6F);
    for (size_t i = 0; i < traits->count; i++) {
        TraitRecord *record = &odds->records[traits->items[i] % SLOTS];
        float blame = accepted ? 0 : MIN((1 - chance(record)) / doubt, 1);
        record->blamed += blame;
        /* One that has been accepted before must not wear out beside those that never are. */
        record->accepted += accepted || record->accepted >= 1 ? 1 - blame : 0;
        if (record->accepted + record->blamed > MAX_TRIALS)
            *record = (TraitRecord){record->accepted / 2, record->blamed / 2};
    }
}
