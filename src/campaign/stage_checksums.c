/* Repairs the inputs that looked new while their checksums were passed by force. */
#include "campaign/search.h"

/* Each round mends one more level of sums that cover sums. */
#define MAX_ROUNDS 8U

void force_checksums(Search *search) {
    size_t count = 0;
    const uint32_t *sites = checksums_sites(search->checksums, &count);
    search->trials.forced.count = 0;
    for (size_t i = 0; i < count; i++)
        LIST_ADD(&search->trials.forced, sites[i]);
}

static void repair(Search *search, Buffer *suspect) {
    Trials *trials = &search->trials;
    bool patched = true;
    for (unsigned round = 0; patched && round < MAX_ROUNDS; round++) {
        if (!search_taint_forced(search, buffer_bytes(suspect)))
            return;
        Patch patch;
        patched = checksums_patch(search->checksums, &search->log, &trials->program, &search->rng,
                                  &patch);
        if (patched)
            patch_apply(&patch, buffer_bytes(&search->log.input), suspect);
    }
    checksums_review(search->checksums, &search->log, &trials->program);
    force_checksums(search);
    trials_add(trials, buffer_bytes(suspect));
}

void repair_suspects(Search *search) {
    Trials *trials = &search->trials;
    trials_switch(trials, STAGE_CHECKSUMS, LANE_SOURCE);
    for (size_t i = 0; i < trials->suspects.count; i++) {
        repair(search, &trials->suspects.items[i]);
        buffer_free(&trials->suspects.items[i]);
    }
    trials->suspects.count = 0;
    trials_run(trials, 0);
}
