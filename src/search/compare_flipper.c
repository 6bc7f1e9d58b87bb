#include "search/compare_flipper.h"

#include "base/hash.h"
#include "search/attempts.h"
#include "solve/flip.h"
#include "structure/length_fields.h"

/* How often a goal is tried for certain, in all entries together, before attempts grow rare. */
#define CERTAIN_AT_FRONTIER 8U
#define CERTAIN_ELSEWHERE 1U
/* A partial match goes on with its own word, whose loop may be unrolled. */
#define GOALS_ALONG_WORD 128U
#define MAX_GOALS 1024U
/* How often an open outcome gets the solver's high effort for certain. */
#define CERTAIN_EFFORTS 2U
/* Passes of a loop beyond this many are not told apart. */
#define DISTINCT_PASSES 256U
#define MAX_PARTIALS 4096U
#define MAX_PARTIAL_BYTES (1U << 25)
#define MAX_RETRIES 12U
#define MAX_WORD 64U
/* How much a solved length may make an input grow, at the frontier and where no edge is promised.
 */
#define MAX_GROWTH (1U << 17)
#define MAX_GROWTH_ELSEWHERE 256U

/* These keep the keys of two kinds of attempts apart from those of settings. */
#define EFFORT_KEYS (UINT64_C(1) << 32)
#define RETRY_KEYS (UINT64_C(2) << 32)

/* An input that has no new coverage, but is part of the way to some: it has matched the start of a
 * word in a compare loop at `site`, or else its patch for the outcome `awaited` may have missed. */
typedef struct PartialMatch {
    Buffer input;
    Span matched;
    uint32_t site, awaited;
    uint16_t context;
    bool checksummed;
    bool fails; /* neither: it crashes or hangs, in code that no entry reaches */
} PartialMatch;

struct CompareFlipper {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    CompareFlipperOptions options;
    Attempts attempts;
    LIST(PartialMatch) partials;
    Buffer candidate;
};

typedef struct FlipGoal {
    const MirageCompare *compare;
    uint32_t outcome;
    bool frontier;
    bool solved;
} FlipGoal;

typedef struct CompareFlip {
    CompareFlipper *flipper;
    FlipScope scope;
    const PartialMatch *partial; /* whose log this is, or NULL for an entry's */
    LIST(FlipGoal) aims;
    size_t aims_elsewhere;
    LengthFields totals;
} CompareFlip;

CompareFlipper *compare_flipper_new(Runner *runner, const CompareFlipperOptions *options) {
    CompareFlipper flipper = {runner, runner_program(runner), runner_log(runner),
                              .options = *options};
    return memory_copy(&flipper, sizeof flipper);
}

void compare_flipper_free(CompareFlipper *flipper) {
    for (size_t i = 0; i < flipper->partials.count; i++)
        buffer_free(&flipper->partials.items[i].input);
    free(flipper->partials.items);
    attempts_free(&flipper->attempts);
    buffer_free(&flipper->candidate);
    free(flipper);
}

static const Site *site_of(const CompareFlipper *flipper, const MirageCompare *compare) {
    return &flipper->program->sites.items[compare->site];
}

/* Names a compare by where it was called from and by what the input was compared with. */
static uint64_t setting_of(const CompareFlipper *flipper, const MirageCompare *compare,
                           unsigned sides) {
    const Site *site = site_of(flipper, compare);
    uint64_t key = attempts_key(compare->site, compare->context);
    if (sides != SIDE_BOTH && site_is_equality(site))
        key = attempts_key(key, compare_hash(flipper->log, compare, site, sides == SIDE_LEFT));
    /* A lexer makes one compare in all its states, but looks up another row of its table in each.
     */
    const MirageNode *node =
        site->kind == MIRAGE_SITE_MEMORY ? NULL : log_node(flipper->log, compare->label[0]);
    const Buffer *arena = &flipper->log->arena;
    if (node && node->op == MIRAGE_OP_TABLE && node->constant < arena->size)
        key = attempts_key(
            key, hash_bytes((Bytes){arena->data + node->constant,
                                    MIN(arena->size - node->constant, MIRAGE_TABLE_ENTRIES)}));
    return key;
}

/* Whether this is a mismatch in a loop that compares the input with a word in memory, or with a
 * value that it computes from the bytes before. Sets `span` to the bytes that did not match. */
static bool breaks_word(const CompareFlipper *flipper, const MirageCompare *compare, unsigned sides,
                        Span *span) {
    const Site *site = site_of(flipper, compare);
    if (site->kind != MIRAGE_SITE_INTEGER || !site_is_equality(site) ||
        site->flags & MIRAGE_SITE_CONSTANT || compare->outcome == site_equal_outcome(site) ||
        !compare_label_span(flipper->log, compare->label[sides == SIDE_RIGHT], span))
        return false;
    Span other;
    if (sides != SIDE_BOTH)
        return true;
    if (!(site->flags & MIRAGE_SITE_IN_LOOP) ||
        !compare_label_span(flipper->log, compare->label[1], &other))
        return false;
    Span earlier = other.last < span->last ? other : *span;
    *span = other.last < span->last ? *span : other;
    return span->first == earlier.last + 1 && span->last - span->first < sizeof(uint64_t);
}

static void add_aim(CompareFlip *flip, const MirageCompare *compare, uint32_t outcome,
                    bool frontier) {
    FlipGoal aim = {compare, outcome, frontier, false};
    if (flip->aims.count < MAX_GOALS &&
        (frontier || flip->aims_elsewhere++ < flip->scope.elsewhere))
        LIST_ADD(&flip->aims, aim);
}

static uint32_t emphasise(const CompareFlipper *flipper, const MirageCompare *compare,
                          uint32_t attempts) {
    return (uint32_t)((float)attempts *
                      coverage_emphasis(runner_coverage(flipper->runner), compare->site));
}

static void aim_at_frontier(CompareFlip *flip, const MirageCompare *compare, unsigned sides) {
    CompareFlipper *flipper = flip->flipper;
    const Site *site = site_of(flipper, compare);
    uint64_t setting = attempts_key(setting_of(flipper, compare, sides),
                                    mirage_occurrence_group(compare->occurrence));
    for (uint32_t outcome = 0; outcome < site->outcomes; outcome++)
        if (outcome != compare->outcome &&
            coverage_is_open(runner_coverage(flipper->runner), site->counter + outcome) &&
            attempts_allow(&flipper->attempts, attempts_key(setting, ~outcome),
                           emphasise(flipper, compare, CERTAIN_AT_FRONTIER), flipper->options.rng))
            add_aim(flip, compare, outcome, true);
}

static void aim_elsewhere(CompareFlip *flip, const MirageCompare *compare, unsigned sides) {
    CompareFlipper *flipper = flip->flipper;
    const Site *site = site_of(flipper, compare);
    uint32_t outcome = flip_other_outcome(site, compare, flipper->options.rng);
    uint32_t certain = emphasise(flipper, compare, CERTAIN_ELSEWHERE);
    /* Those near a campaign's aim are beyond the limit. */
    bool is_near = certain > CERTAIN_ELSEWHERE;
    if ((flip->aims_elsewhere >= flip->scope.elsewhere && !is_near) || outcome >= site->outcomes)
        return;
    uint64_t key = attempts_key(setting_of(flipper, compare, sides), outcome);
    /* Havoc makes a byte equal by chance on any pass of a loop, but not a wider value. */
    bool hard = site_is_equality(site) && outcome == site_equal_outcome(site) && site->bits != 8;
    key = attempts_key(key, hard ? MIN(compare->occurrence, DISTINCT_PASSES)
                                 : mirage_occurrence_group(compare->occurrence));
    if (!attempts_allow(&flipper->attempts, key, certain, flipper->options.rng))
        return;
    flip->scope.elsewhere += is_near;
    add_aim(flip, compare, outcome, false);
}

static void aim_along_word(CompareFlip *flip, const MirageCompare *compare, unsigned sides) {
    CompareFlipper *flipper = flip->flipper;
    const PartialMatch *partial = flip->partial;
    Span span;
    if (partial->site == NO_SITE || compare->context != partial->context ||
        !breaks_word(flipper, compare, sides, &span) || span.last <= partial->matched.last ||
        span.last - partial->matched.first >= MAX_WORD * sizeof(uint64_t))
        return;
    /* An unrolled loop goes on at another site, with the very next byte. */
    if (compare->site != partial->site && span.first != partial->matched.last + 1)
        return;
    Bytes word = {partial->input.data + partial->matched.first,
                  partial->matched.last - partial->matched.first + 1};
    uint64_t key = attempts_key(setting_of(flipper, compare, sides), hash_bytes(word));
    if (!attempts_count(&flipper->attempts, key))
        add_aim(flip, compare, site_equal_outcome(site_of(flipper, compare)), false);
}

static bool is_from_failure(const CompareFlip *flip) {
    return flip->partial && flip->partial->fails;
}

/* From a random place, so that the limits on goals do not always cut off the same ones. */
static void choose_aims(CompareFlip *flip) {
    CompareFlipper *flipper = flip->flipper;
    size_t count = flipper->log->compares.count;
    size_t start = rng_below(flipper->options.rng, count);
    for (size_t i = 0; i < count; i++) {
        const MirageCompare *compare = &flipper->log->compares.items[(start + i) % count];
        unsigned sides = compare_labelled(flipper->log, compare, site_of(flipper, compare));
        if (!sides || compare->hoisted ||
            !(flip->scope.all_sites || team_owns(flipper->options.team, compare->site)))
            continue;
        if (is_from_failure(flip) ||
            coverage_on_frontier(runner_coverage(flipper->runner), compare->site))
            aim_at_frontier(flip, compare, sides);
        if (flip->partial)
            aim_along_word(flip, compare, sides);
        else
            aim_elsewhere(flip, compare, sides);
    }
}

/* Partial matches are relatives, and about as large as the candidate. */
static bool has_room_for_partial(const CompareFlipper *flipper) {
    return flipper->partials.count < MAX_PARTIALS &&
           flipper->partials.count * flipper->candidate.size < MAX_PARTIAL_BYTES;
}

/* Queues the flipper's candidate. A field that held the input's length is first kept true. */
static void try_candidate(CompareFlip *flip) {
    CompareFlipper *flipper = flip->flipper;
    length_fields_follow(&flip->totals, buffer_bytes(&flipper->log->input), &flipper->candidate);
    runner_seal(flipper->runner, &flipper->candidate);
    if (is_from_failure(flip))
        runner_propose_risky(flipper->runner, buffer_bytes(&flipper->candidate));
    else
        runner_propose(flipper->runner, buffer_bytes(&flipper->candidate));
}

/* The flipper's candidate has just been patched to pass this compare. */
static void add_partial(CompareFlip *flip, const MirageCompare *compare) {
    CompareFlipper *flipper = flip->flipper;
    unsigned sides = compare_labelled(flipper->log, compare, site_of(flipper, compare));
    PartialMatch partial = {
        .site = compare->site, .context = compare->context, .checksummed = flip->scope.checksummed};
    if (!has_room_for_partial(flipper) || !breaks_word(flipper, compare, sides, &partial.matched) ||
        partial.matched.last >= flipper->candidate.size)
        return;
    /* Each word is followed from its start once, and then seldom. */
    if (flip->partial && flip->partial->site != NO_SITE &&
        flip->partial->matched.first < partial.matched.first)
        partial.matched.first = flip->partial->matched.first;
    else if (!attempts_allow(&flipper->attempts, ~setting_of(flipper, compare, sides), 1,
                             flipper->options.rng))
        return;
    buffer_assign(&partial.input, buffer_bytes(&flipper->candidate));
    /* A word at the input's end needs room to go on. */
    if (partial.input.size - partial.matched.last <= sizeof(uint64_t))
        buffer_append(&partial.input, (Bytes){(const uint8_t *)"aaaaaaaa", sizeof(uint64_t)});
    partial.input.size = MIN(partial.input.size, runner_max_input(flipper->runner));
    LIST_ADD(&flipper->partials, partial);
}

/* Bytes that are decoded through branches take other ones once they are patched, and the patch
 * misses. A second log of the patched input shows their new expressions. */
static void add_retry(CompareFlip *flip, const FlipGoal *aim) {
    CompareFlipper *flipper = flip->flipper;
    const Site *site = site_of(flipper, aim->compare);
    PartialMatch partial = {.site = NO_SITE,
                            .awaited = site->counter + aim->outcome,
                            .checksummed = flip->scope.checksummed};
    if (site->kind != MIRAGE_SITE_MEMORY || !aim->frontier || !has_room_for_partial(flipper) ||
        attempts_count(&flipper->attempts, attempts_key(RETRY_KEYS, partial.awaited)) >=
            MAX_RETRIES)
        return;
    buffer_assign(&partial.input, buffer_bytes(&flipper->candidate));
    partial.input.size = MIN(partial.input.size, runner_max_input(flipper->runner));
    LIST_ADD(&flipper->partials, partial);
}

static void try_patch(CompareFlipper *flipper, const Patch *patch) {
    patch_apply(patch, buffer_bytes(&flipper->log->input), &flipper->candidate);
    runner_propose(flipper->runner, buffer_bytes(&flipper->candidate));
}

static void try_stretched(CompareFlip *flip, const FlipGoal *aim) {
    CompareFlipper *flipper = flip->flipper;
    Goal goal = goal_of_compare(flipper->program, aim->compare, aim->outcome);
    FieldStretch stretches[MAX_STRETCHES];
    size_t count = length_fields_stretches(flipper->log, &goal, stretches);
    for (size_t i = 0; i < count; i++)
        if (length_field_stretch(&stretches[i], buffer_bytes(&flipper->log->input),
                                 &flipper->candidate))
            try_candidate(flip);
}

static void solve_aims(CompareFlip *flip, const Solver *solver, bool checksums) {
    CompareFlipper *flipper = flip->flipper;
    runner_use(flipper->runner, checksum_repair_plan(flipper->options.checksums, solver->name,
                                                     flip->scope.checksummed && !checksums));
    for (size_t i = 0; i < flip->aims.count && runner_can_run(flipper->runner); i++) {
        FlipGoal *aim = &flip->aims.items[i];
        if (aim->solved ||
            (flip->scope.checksummed &&
             checksums != checksum_repair_knows(flipper->options.checksums, aim->compare->site)))
            continue;
        Goal goal = goal_of_compare(flipper->program, aim->compare, aim->outcome);
        uint32_t counter = site_of(flipper, aim->compare)->counter + aim->outcome;
        bool hard = solver->uses_effort && aim->frontier &&
                    attempts_allow(&flipper->attempts, attempts_key(EFFORT_KEYS, counter),
                                   CERTAIN_EFFORTS, flipper->options.rng);
        goal.effort = hard ? EFFORT_HIGH : EFFORT_NORMAL;
        goal.max_length =
            MIN(runner_max_input(flipper->runner),
                flipper->log->input.size + (aim->frontier ? MAX_GROWTH : MAX_GROWTH_ELSEWHERE));
        Patch patches[GOAL_MAX_PATCHES];
        size_t count = solver->solve(flipper->log, &goal, flipper->options.rng, patches);
        aim->solved = count;
        for (size_t n = 0; n < (aim->frontier ? count : MIN(count, 2)); n++) {
            patch_apply(&patches[n], buffer_bytes(&flipper->log->input), &flipper->candidate);
            try_candidate(flip);
            if (n == 0) {
                add_partial(flip, aim->compare);
                add_retry(flip, aim);
            }
            if (n == 0 && patch_overwrite(&patches[0], buffer_bytes(&flipper->log->input)))
                try_patch(flipper, &patches[0]);
        }
    }
}

/* A count of matches over a whole loop rises by buckets, which single patches do not cross. */
static void try_all_passes(CompareFlip *flip) {
    CompareFlipper *flipper = flip->flipper;
    const MirageCompare *compares = flipper->log->compares.items;
    for (size_t i = 0; i < flipper->log->compares.count; i++) {
        const Site *site = site_of(flipper, &compares[i]);
        if (compares[i].occurrence != 2 || compares[i].hoisted || !site_is_equality(site) ||
            !attempts_allow(&flipper->attempts,
                            attempts_key(~compares[i].site, compares[i].context), 2,
                            flipper->options.rng))
            continue;
        Patch all;
        patch_clear(&all);
        for (size_t n = 0; n < flipper->log->compares.count; n++) {
            if (compares[n].site != compares[i].site || compares[n].hoisted ||
                compares[n].outcome == site_equal_outcome(site))
                continue;
            Goal goal = goal_of_compare(flipper->program, &compares[n], site_equal_outcome(site));
            Patch patches[GOAL_MAX_PATCHES];
            if (solvers_solve(flipper->options.solvers, flipper->log, &goal, flipper->options.rng,
                              patches) &&
                !patches[0].resizes)
                patch_merge(&all, &patches[0]);
        }
        if (all.edit_count > 1)
            try_patch(flipper, &all);
    }
}

static void flip_compares(CompareFlip *flip) {
    CompareFlipper *flipper = flip->flipper;
    if (!flipper->options.solvers)
        return;
    choose_aims(flip);
    if (flipper->options.lengths)
        length_fields_of_whole(flipper->log, flipper->program, &flip->totals);
    for (unsigned checksums = 0; checksums <= flip->scope.checksummed; checksums++) {
        for (size_t i = 0; i < solver_count; i++) {
            if (!(flipper->options.solvers >> i & 1))
                continue;
            solve_aims(flip, &solver_table[i], checksums);
            /* A loop has many passes, so this waits for the cheapest solver to be on. */
            if (i == 0 && !checksums && !flip->partial && flip->scope.elsewhere)
                try_all_passes(flip);
        }
    }
    if (flipper->options.lengths) {
        runner_use(flipper->runner, checksum_repair_plan(flipper->options.checksums, "lengths",
                                                         flip->scope.checksummed));
        for (size_t i = 0; i < flip->aims.count; i++)
            if (flip->aims.items[i].frontier)
                try_stretched(flip, &flip->aims.items[i]);
    }
    free(flip->aims.items);
}

void compare_flipper_flip(CompareFlipper *flipper, FlipScope scope) {
    flip_compares(&(CompareFlip){.flipper = flipper, .scope = scope});
}

void compare_flipper_flip_failing(CompareFlipper *flipper, Buffer input) {
    LIST_ADD(&flipper->partials, (PartialMatch){.input = input, .site = NO_SITE, .fails = true});
    compare_flipper_continue(flipper);
}

bool compare_flipper_has_partial(const CompareFlipper *flipper) {
    return flipper->partials.count;
}

void compare_flipper_continue(CompareFlipper *flipper) {
    PartialMatch partial = flipper->partials.items[--flipper->partials.count];
    size_t waiting = flipper->partials.count;
    Bytes input = buffer_bytes(&partial.input);
    bool wanted = partial.site != NO_SITE || partial.fails ||
                  coverage_is_open(runner_coverage(flipper->runner), partial.awaited);
    if (wanted && (partial.checksummed ? checksum_repair_taint(flipper->options.checksums, input)
                                       : runner_taint(flipper->runner, input, (RunPlan){0})))
        flip_compares(&(CompareFlip){.flipper = flipper,
                                     .scope = {partial.checksummed, true, GOALS_ALONG_WORD},
                                     .partial = &partial});

    /* No coverage shows that a word has grown, but it is progress all the same. */
    if (flipper->partials.count > waiting && partial.site != NO_SITE)
        runner_add_reward(flipper->runner, FEATURE_REWARD);

    /* A word that goes no further is whole, and may fit better elsewhere. */
    Bytes word = {partial.input.data + partial.matched.first,
                  partial.matched.last - partial.matched.first + 1};
    if (flipper->partials.count == waiting && word.size > 2 && word.size <= MAX_WORD &&
        flipper->options.words)
        dictionary_add(flipper->options.words, word);
    buffer_free(&partial.input);
}
