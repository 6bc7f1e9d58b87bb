/* The stages that change just the bytes that decide a site on the frontier. */
#include "campaign/turn.h"

#define MAX_DRAWS 16
#define CERTAIN_SWEEPS 4U
#define CERTAIN_TURNS 8U

/* A target whose site is still on the frontier and has not had too many attempts, or NULL. */
static const Target *any_target(Search *search, Feature stage, uint32_t certain, Entry **entry) {
    for (unsigned draw = 0; draw < MAX_DRAWS && search->studied.count; draw++) {
        size_t count = search->studied.count;
        size_t age = rng_below(&search->rng, rng_one_in(&search->rng, 2) ? count : 1 + count / 16);
        *entry = search->studied.items[count - 1 - age];
        const Insight *insight = search_dossier(search, *entry)->insight;
        const Target *target = &insight->targets[rng_below(&search->rng, insight->target_count)];
        if (insight->target_count && coverage_on_frontier(search->trials.coverage, target->site) &&
            search_attempt(search, search_key(stage, target->site), certain)) {
            trials_switch(&search->trials, stage, search_lane(search, insight->sealed));
            return target;
        }
    }
    return NULL;
}

static Recipe randomise(Search *search, const Turn *turn, Mutant *mutant) {
    const Target *target = turn->detail;
    mutate_offsets(mutant, target->offsets, target->offset_count, &search->rng);
    return (Recipe){0};
}

bool taint_stage(Search *search) {
    Entry *entry = NULL;
    const Target *target = any_target(search, STAGE_TAINT, CERTAIN_TURNS, &entry);
    if (!target)
        return false;
    Turn turn = {
        .input = entry->input, .nanos = entry->nanos, .mutation = randomise, .detail = target};
    turn_take(search, &turn);
    return true;
}

bool sweep_stage(Search *search) {
    Entry *entry = NULL;
    const Target *target = any_target(search, STAGE_SWEEP, CERTAIN_SWEEPS, &entry);
    if (!target)
        return false;
    for (uint32_t i = target->offset_count; i--;) {
        uint32_t offset = target->offsets[i];
        uint32_t *swept =
            map_at(&search->attempts, search_key(search_key(STAGE_SWEEP, entry->index), offset));
        if (offset >= entry->input.size || (*swept)++)
            continue;
        buffer_assign(&search->candidate, entry->input);
        for (unsigned change = 1; change <= UINT8_MAX; change++) {
            search->candidate.data[offset] = entry->input.data[offset] ^ change;
            trials_add(&search->trials, buffer_bytes(&search->candidate));
        }
        return true;
    }
    return false;
}
