/* A parser that checks each field in a shared function shows no new coverage until the last check
 * has passed. This stage passes one after another: it flips a compare in a call where that is new,
 * and if the run gets longer, goes on with the compares that follow it. */
#include "search/attempts.h"
#include "search/checksum_repair.h"
#include "search/notes.h"
#include "search/pick.h"
#include "solve/flip.h"
#include "stages/stage.h"
#include "taintlog/compares.h"

#define FLIPS_OF_ENTRY 24U
#define FLIPS_OF_LINK 8U
/* Of one log's flips, so many are followed. */
#define LINKS_OF_ENTRY 4U
#define LINKS_OF_LINK 2U
#define MAX_LINKS 64U
#define MAX_DEPTH 64U

/* An input that is no entry, and runs longer than the one that it was made from. */
typedef struct ChainLink {
    Buffer input;
    size_t flipped; /* the index of that compare in the log */
    unsigned depth;
    bool checksummed;
    uint64_t nanos;
} ChainLink;

typedef struct ChainsStage {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    Rng *rng;
    Picker *picker;
    Notes *notes;
    ChecksumRepair *checksums;
    SolverSet solvers;
    Attempts attempts; /* by an outcome in its setting, whether it was taken or tried */
    LIST(ChainLink) links;
    Buffer candidate;
} ChainsStage;

typedef struct Flips {
    BufferList inputs;
    size_t compares[FLIPS_OF_ENTRY];
} Flips;

/* Names an outcome by its callers, and by what the input was compared with, unless that is likely
 * to be a loop's counter. */
static uint64_t key_of(const ChainsStage *stage, const MirageCompare *compare, uint32_t outcome) {
    const Site *site = &stage->program->sites.items[compare->site];
    unsigned sides = compare_labelled(stage->log, compare, site);
    uint64_t key = attempts_key(site->counter + outcome, compare->context);
    if (sides != SIDE_BOTH && (site_is_equality(site) || !(site->flags & MIRAGE_SITE_IN_LOOP)))
        key = attempts_key(key, compare_hash(stage->log, compare, site, sides == SIDE_LEFT));
    return key;
}

static void consider(ChainsStage *stage, size_t index, Flips *flips) {
    const MirageCompare *compare = &stage->log->compares.items[index];
    const Site *site = &stage->program->sites.items[compare->site];
    if (!flip_is_possible(stage->log, site, compare))
        return;
    attempts_count(&stage->attempts, key_of(stage, compare, compare->outcome));
    uint32_t outcome = flip_other_outcome(site, compare, stage->rng);
    if (!attempts_allow(&stage->attempts, key_of(stage, compare, outcome), 1, stage->rng) ||
        !flip_solve(stage->solvers, stage->log, goal_of_compare(stage->program, compare, outcome),
                    stage->rng, &stage->candidate))
        return;
    runner_seal(stage->runner, &stage->candidate);
    flips->compares[flips->inputs.count] = index;
    buffer_list_add(&flips->inputs, buffer_bytes(&stage->candidate));
}

/* An entry's may be anywhere. A link's come right after the flip that made it. */
static void choose_flips(ChainsStage *stage, const ChainLink *link, Flips *flips) {
    size_t count = stage->log->compares.count;
    size_t start = link->depth ? link->flipped + 1 : rng_below(stage->rng, count);
    size_t end = link->depth ? count : start + count;
    size_t most = link->depth ? FLIPS_OF_LINK : FLIPS_OF_ENTRY;
    for (size_t i = start; i < end && flips->inputs.count < most; i++)
        consider(stage, i % count, flips);
}

static void add_link(ChainsStage *stage, const ChainLink *from, const Flips *flips,
                     const Run *run) {
    for (size_t i = 0; i < flips->inputs.count; i++) {
        if (!bytes_equal(buffer_bytes(&flips->inputs.items[i]), run->input))
            continue;
        ChainLink link = {.flipped = flips->compares[i],
                          .depth = from->depth + 1,
                          .checksummed = from->checksummed,
                          .nanos = from->nanos};
        buffer_assign(&link.input, run->input);
        LIST_ADD(&stage->links, link);
        return;
    }
}

/* The first run is the link's own. Finds need no help, since other stages study them. */
static void follow_longer_runs(ChainsStage *stage, const ChainLink *link, const Flips *flips,
                               BatchResult batch) {
    if (!batch.count || link->depth == MAX_DEPTH ||
        !bytes_equal(batch.runs[0].input, buffer_bytes(&link->input)))
        return;
    size_t most =
        MIN(stage->links.count + (link->depth ? LINKS_OF_LINK : LINKS_OF_ENTRY), MAX_LINKS);
    for (size_t i = 1; i < batch.count && stage->links.count < most; i++)
        if (batch.runs[i].status == RUN_OK && batch.runs[i].hits > batch.runs[0].hits &&
            !batch.finds[i].entry)
            add_link(stage, link, flips, &batch.runs[i]);
}

static void extend(ChainsStage *stage, const ChainLink *link) {
    Runner *runner = stage->runner;
    Bytes input = buffer_bytes(&link->input);
    if (!(link->checksummed ? checksum_repair_taint(stage->checksums, input)
                            : runner_taint(runner, input, (RunPlan){0})))
        return;
    Flips flips = {0};
    choose_flips(stage, link, &flips);
    if (flips.inputs.count) {
        runner_use(runner, checksum_repair_plan(stage->checksums, "chains", link->checksummed));
        runner_add(runner, input);
        for (size_t i = 0; i < flips.inputs.count; i++)
            runner_propose(runner, buffer_bytes(&flips.inputs.items[i]));
        follow_longer_runs(stage, link, &flips, runner_run(runner, 0));
    }
    buffer_list_free(&flips.inputs);
}

static ChainLink take_link(ChainsStage *stage) {
    if (stage->links.count) {
        ChainLink link = stage->links.items[--stage->links.count];
        runner_expect_nanos(stage->runner, link.nanos);
        return link;
    }
    const Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    ChainLink link = {.checksummed = notes_is_sealed(stage->notes, entry), .nanos = entry->nanos};
    buffer_assign(&link.input, entry->input);
    return link;
}

static bool take_turn(void *self) {
    ChainsStage *stage = self;
    ChainLink link = take_link(stage);
    extend(stage, &link);
    buffer_free(&link.input);
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    if (!options->solvers)
        return NULL;
    ChainsStage stage = {.runner = runner,
                         .program = runner_program(runner),
                         .log = runner_log(runner),
                         .rng = options->rng,
                         .picker = options->picker,
                         .notes = options->notes,
                         .checksums = options->checksums,
                         .solvers = options->solvers};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    ChainsStage *stage = self;
    for (size_t i = 0; i < stage->links.count; i++)
        buffer_free(&stage->links.items[i].input);
    free(stage->links.items);
    attempts_free(&stage->attempts);
    buffer_free(&stage->candidate);
    free(stage);
}

const Stage chains_stage = {.create = create, .turn = take_turn, .destroy = destroy};
