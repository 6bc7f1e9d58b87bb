/* Tries every value of a byte that decides a site on the frontier. */
#include "search/checksum_repair.h"
#include "search/notes.h"
#include "stages/stage.h"

#define CERTAIN_SWEEPS 4U

typedef struct SweepStage {
    Runner *runner;
    Rng *rng;
    Notes *notes;
    ChecksumRepair *checksums;
    Attempts attempts; /* by site */
    Attempts swept;    /* by entry and offset */
    Buffer candidate;
} SweepStage;

/* Tries every value of one byte, which may be the one after the input's end. Returns false if that
 * has been done before. */
static bool sweep(SweepStage *stage, const Entry *entry, uint32_t offset) {
    Runner *runner = stage->runner;
    uint64_t key = attempts_key(entry->index, offset);
    if (offset > entry->input.size || attempts_count(&stage->swept, key))
        return false;
    size_t entries = corpus_size(runner_corpus(stage->runner));
    buffer_assign(&stage->candidate, entry->input);
    buffer_resize(&stage->candidate, MAX(entry->input.size, offset + 1));
    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        stage->candidate.data[offset] = (uint8_t)value;
        runner_propose(runner, buffer_bytes(&stage->candidate));
    }
    runner_run(runner, 0);
    for (; entries < corpus_size(runner_corpus(stage->runner)); entries++)
        notes_set_focus(stage->notes, corpus_entry(runner_corpus(stage->runner), entries), offset);
    return true;
}

static bool take_turn(void *self) {
    SweepStage *stage = self;
    /* No compare shows which byte a state machine waits for, but it is the next one. */
    if (notes_has_new_state(stage->notes) && rng_one_in(stage->rng, 2)) {
        const Entry *entry = notes_take_new_state(stage->notes);
        return sweep(stage, entry, notes_of(stage->notes, entry)->focus);
    }
    const Entry *entry = NULL;
    const HotCompare *compare =
        notes_draw_compare(stage->notes, runner_coverage(stage->runner), &stage->attempts,
                           CERTAIN_SWEEPS, stage->rng, &entry);
    if (!compare)
        return false;
    bool checksummed = notes_of(stage->notes, entry)->taint->sealed;
    runner_use(stage->runner, checksum_repair_plan(stage->checksums, "sweep", checksummed));
    for (uint32_t i = compare->offset_count; i--;)
        if (sweep(stage, entry, compare->offsets[i]))
            return true;
    return false;
}

static void *create(Runner *runner, const StageOptions *options) {
    SweepStage stage = {.runner = runner,
                        .rng = options->rng,
                        .notes = options->notes,
                        .checksums = options->checksums};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    SweepStage *stage = self;
    attempts_free(&stage->attempts);
    attempts_free(&stage->swept);
    buffer_free(&stage->candidate);
    free(stage);
}

const Stage sweep_stage = {.create = create, .turn = take_turn, .destroy = destroy};
