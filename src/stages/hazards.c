/* Reaching a faulty line seldom makes it fail. This stage logs the hazards of each entry that
 * reaches new code, has them pushed over, and goes on from the inputs that only come nearer. An
 * aimed campaign has a second one, for the entries and hazards near the change. */
#include "taintlog/hazards.h"
#include "base/clock.h"
#include "base/hash.h"
#include "search/attempts.h"
#include "search/checksum_repair.h"
#include "search/hazard_pusher.h"
#include "search/pick.h"
#include "stages/stage.h"
#include "taintlog/bits.h"

/* How often a hazard is pushed for certain, in all inputs together, before attempts grow rare. It
 * is less while other inputs wait for their first turn. */
#define CERTAIN_PUSHES 3U
#define CERTAIN_IN_HASTE 1U
/* One on a changed line gets this many times more. */
#define NEAR_PUSHES 32.0F
#define NEAR_REACH (DISTANCE_CHANGED + 4U)
/* A turn may take this long, or this many times as long as its log did. */
#define TURN_NANOS UINT64_C(20000000)
#define TURN_LOGS 8U
/* Each costs several taint runs to repair. */
#define MAX_SEALED_INPUTS 48U
/* Hits of a counter that suffice to show what one pass of its loop consumes. */
#define TELLING_PASSES 3U
#define MAX_WAITING 256U
/* A taint run of an input that has grown by more is too slow, and even a plain run needs time. */
#define MAX_LOGGED_GROWTH (1U << 14)
#define BYTES_PER_MILLI 8192U
/* How often entries with new code give way to waiting inputs, and those to any entry. */
#define GIVE_WAY_ONE_IN 4U
/* A real number is known by this many bytes before it. A turn pushes a few, and more if aimed. */
#define REAL_CONTEXT 8U
#define REALS_PER_TURN 2U
#define AIMED_REALS_PER_TURN 8U

typedef struct HazardsStage {
    Runner *runner;
    TaintLog *log;
    Rng *rng;
    Picker *picker;
    ChecksumRepair *checksums;
    bool detects_checksums;
    HazardPusher *pusher;
    Attempts attempts;      /* to push a hazard */
    Map nearest;            /* by hazard: the best grade so far */
    LIST(uint8_t) passes;   /* by counter: the most hits of an entry that has been logged */
    size_t next_feature[2]; /* to look at for new code, and for repeats */
    BufferList waiting;     /* for a log: they come nearer, or their turn was too short */
    Buffer input;
    bool is_aimed;
    Map distances;    /* by hazard: DISTANCE_NONE less its distance from the aim */
    unsigned reach;   /* the distance within which features are looked at */
    Map next_entries; /* by changed counter: the entry to look at for a path through it */

    /* The current turn. */
    Map offered;      /* by hash */
    uint32_t certain; /* pushes */
    bool sealed;
    bool is_slow;    /* its log was, so that its runs are too */
    bool is_nearest; /* of the hazard that is being pushed */
    bool follows;    /* that hazard, if an input only comes nearer */
} HazardsStage;

static void add_waiting(HazardsStage *stage, Bytes input) {
    BufferList *waiting = &stage->waiting;
    if (waiting->count < MAX_WAITING)
        buffer_list_add(waiting, input);
    else
        buffer_assign(&waiting->items[rng_below(stage->rng, waiting->count)], input);
}

static void take_push(void *self, Bytes input, PushResult result) {
    HazardsStage *stage = self;
    Bytes original = buffer_bytes(&stage->log->input);
    if (bytes_equal(input, original))
        return;
    uint32_t *offered = map_at(&stage->offered, hash_bytes(input));
    bool is_large = input.size > original.size + MAX_LOGGED_GROWTH;
    bool waits = result == PUSH_NEARER && stage->is_nearest && stage->follows && !is_large,
         is_new = !*offered;
    if (waits && *offered < 2)
        add_waiting(stage, input);
    *offered = MAX(*offered, 1U + waits);
    if (is_new && stage->sealed)
        checksum_repair_add(stage->checksums, input);
    else if (is_new && is_large)
        runner_run_slow(stage->runner, input, (unsigned)(input.size / BYTES_PER_MILLI));
    else if (is_new)
        runner_propose_risky(stage->runner, input);
}

/* Rises by one whenever the distance is halved, or the depth of a recursion doubled. */
static uint32_t grade_of(const MirageHazard *hazard) {
    return hazard->kind == MIRAGE_HAZARD_RECURSION ? 1 + bits_width((uint64_t)hazard->end)
                                                   : 65 - bits_width(hazard_distance(hazard));
}

/* What decides a hazard differs between its occurrences, and each way gets its own attempts. */
static uint64_t key_of(const MirageHazard *hazard) {
    uint64_t ways = (hazard->gain != 0) | (hazard->pace != 0) << 1 | (hazard->rest.end != 0) << 2;
    for (unsigned operand = 0; operand < MIRAGE_HAZARD_OPERANDS; operand++)
        ways = ways << 1 | (hazard->label[operand] != 0);
    return attempts_key(hazard->key, ways);
}

static const AimedCode *aimed_code(const HazardsStage *stage) {
    return nearness_code(coverage_nearness(runner_coverage(stage->runner)));
}

/* A log without names has to go by the earlier ones. */
static float nearness_of(HazardsStage *stage, const MirageHazard *hazard) {
    if (!stage->is_aimed)
        return 0;
    const Buffer *arena = &stage->log->arena;
    if (hazard->file < arena->size) {
        const uint8_t *path = arena->data + hazard->file;
        Bytes file = {path, strnlen((const char *)path, arena->size - hazard->file)};
        *map_at(&stage->distances, hazard->key) =
            map_get(&aimed_code(stage)->lines, nearness_line_key(file, hazard->line));
    }
    return nearness_of_distance(DISTANCE_NONE - map_get(&stage->distances, hazard->key));
}

/* Takes those that are near the aim, or the others. Returns false if the time ran out while some
 * hazard had never been pushed. */
static bool push_hazards(HazardsStage *stage, uint64_t deadline, bool near) {
    size_t count = stage->log->hazards.count, start = rng_below(stage->rng, count);
    stage->follows = near == stage->is_aimed;
    for (size_t i = 0; i < count && runner_can_run(stage->runner); i++) {
        MirageHazard *hazard = &stage->log->hazards.items[(start + i) % count];
        float nearness = nearness_of(stage, hazard);
        if (near && nearness >= nearness_of_distance(NEAR_REACH))
            hazard_follow_earlier(stage->log, hazard);
        if (!hazard_is_controlled(hazard) || (nearness > 0) != near)
            continue;
        uint32_t certain = (uint32_t)((float)stage->certain * (1 + NEAR_PUSHES * nearness));
        uint32_t *best = map_at(&stage->nearest, key_of(hazard));
        if (runner_now(stage->runner) > deadline ||
            (stage->sealed && stage->offered.count > MAX_SEALED_INPUTS)) {
            if (!*best)
                return false;
            continue;
        }
        stage->is_nearest = grade_of(hazard) > *best;
        *best = MAX(*best, grade_of(hazard));
        if (attempts_allow(&stage->attempts, key_of(hazard), certain, stage->rng) ||
            stage->is_nearest)
            hazard_pusher_push(stage->pusher, hazard);
        /* The deadline does not see inputs that are only queued. */
        if (stage->is_slow)
            runner_run(stage->runner, 0);
    }
    return true;
}

static bool is_parsed_real(const TaintLog *log, const MirageNode *node) {
    return node->op == MIRAGE_OP_NUMBER && !node->detail && node->first <= node->last &&
           node->last < log->input.size;
}

/* In an aimed campaign a number is tried anew on each path, since any may lead it to the change. */
static void push_reals(HazardsStage *stage) {
    const TaintLog *log = stage->log;
    size_t count = log->nodes.count, start = count ? hash_bytes(buffer_bytes(&log->input)) : 0;
    unsigned left = stage->is_aimed ? AIMED_REALS_PER_TURN : REALS_PER_TURN;
    for (size_t i = 0; i < count && left && runner_can_run(stage->runner); i++) {
        const MirageNode *node = &log->nodes.items[(start % count + i) % count];
        if (!is_parsed_real(log, node))
            continue;
        size_t before = MIN(node->first, REAL_CONTEXT);
        uint64_t key = hash_bytes((Bytes){log->input.data + node->first - before, before});
        if (attempts_allow(&stage->attempts,
                           attempts_key(key, stage->is_aimed * log->hazards.count), stage->certain,
                           stage->rng)) {
            hazard_pusher_push_real(stage->pusher, node);
            left--;
        }
    }
}

static bool log_hazards(HazardsStage *stage, Bytes input, uint32_t mode) {
    runner_use(stage->runner, (RunPlan){.account = "hazards"});
    RunPlan plan = checksum_repair_plan(stage->checksums, "hazards", true);
    plan.hazard_mode = mode;
    return runner_taint(stage->runner, input, plan);
}

static void examine(HazardsStage *stage, Bytes input, uint32_t mode) {
    Runner *runner = stage->runner;
    uint64_t start = runner_now(runner);
    if (!log_hazards(stage, input, mode))
        return;
    uint64_t nanos = runner_now(runner) - start, runs = runner_stats(runner)->runs;
    /* A checksum that is not known yet would waste the first pushes. Probing takes the log away. */
    if (stage->detects_checksums)
        checksum_repair_detect(stage->checksums, input, nanos);
    if (runs != runner_stats(runner)->runs && !log_hazards(stage, input, mode))
        return;
    stage->sealed = checksum_repair_is_needed(stage->checksums);
    stage->is_slow = TURN_LOGS * nanos > TURN_NANOS;
    uint64_t deadline = runner_now(runner) + MAX(TURN_NANOS, TURN_LOGS * nanos);
    if (!push_hazards(stage, deadline, stage->is_aimed))
        add_waiting(stage, input);
    else if (stage->is_aimed)
        push_hazards(stage, deadline, false);
    push_reals(stage);
    map_free(&stage->offered);
}

static uint8_t passes_of(Hit hit) {
    return (uint8_t)MIN(hit_count(hit), TELLING_PASSES);
}

/* Notes the entry as logged, provided that it makes more passes at `counter` than any that is. */
static bool claim(HazardsStage *stage, const Entry *entry, uint32_t counter) {
    uint8_t *passes = stage->passes.items;
    if (passes[counter] == TELLING_PASSES)
        return false;
    Trace trace = corpus_trace(runner_corpus(stage->runner), entry);
    bool more = false;
    for (size_t i = 0; i < trace.size; i++)
        more |= hit_counter(trace.hits[i]) == counter && passes_of(trace.hits[i]) > passes[counter];
    if (!more || !runner_expect(stage->runner, entry))
        return false;
    for (const Hit *hit = trace.hits; hit < trace.hits + trace.size; hit++)
        passes[hit_counter(*hit)] = MAX(passes[hit_counter(*hit)], passes_of(*hit));
    return true;
}

/* An entry that reaches code which no logged one does, or else one that repeats it. May be NULL. */
static const Entry *entry_with_news(HazardsStage *stage) {
    size_t count;
    const Feature *features = corpus_features(runner_corpus(stage->runner), &count);
    LIST_RESERVE(&stage->passes, runner_program(stage->runner)->counters.count);
    for (unsigned repeats = 0; repeats < COUNT_OF(stage->next_feature); repeats++)
        while (stage->next_feature[repeats] < count) {
            const Feature *feature = &features[stage->next_feature[repeats]++];
            if (feature->any_bucket != repeats &&
                (!stage->is_aimed ||
                 aimed_code(stage)->counters[feature->counter] <= stage->reach) &&
                claim(stage, feature->best, feature->counter))
                return feature->best;
        }
    /* Lone changed lines come first, then large hunks, and then the lines that use their data. */
    if (!stage->is_aimed || stage->reach == NEAR_REACH)
        return NULL;
    stage->reach++;
    stage->next_feature[0] = stage->next_feature[1] = 0;
    return entry_with_news(stage);
}

/* A covered counter of the change. May be NULL. */
static const Feature *draw_changed(HazardsStage *stage) {
    size_t count;
    const Feature *features = corpus_features(runner_corpus(stage->runner), &count), *drawn = NULL;
    const uint8_t *distances = aimed_code(stage)->counters;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!features[i].any_bucket || distances[features[i].counter] > DISTANCE_CHANGED)
            continue;
        double weight = 1.0 / (1U << distances[features[i].counter]);
        total += weight;
        drawn = rng_fraction(stage->rng) * total <= weight ? &features[i] : drawn;
    }
    return drawn;
}

/* Old code may meet new values in any input that has run a changed line. Each line has its own
 * place in the corpus, so that a rare one need not wait for the others' entries. May be NULL. */
static const Entry *entry_through_change(HazardsStage *stage) {
    Corpus *corpus = runner_corpus(stage->runner);
    const Feature *feature = draw_changed(stage);
    for (uint32_t *next = feature ? map_at(&stage->next_entries, feature->counter) : NULL;
         next && *next < corpus_size(corpus);) {
        const Entry *entry = corpus_entry(corpus, (*next)++);
        if (corpus_hits(corpus, entry, feature->counter, feature->counter + 1) &&
            !attempts_count(&stage->attempts, attempts_key(1, entry->index)) &&
            runner_expect(stage->runner, entry))
            return entry;
    }
    return NULL;
}

/* Any entry, though ever more rarely the same one. May be NULL. */
static const Entry *draw_entry(HazardsStage *stage) {
    const Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    return attempts_allow(&stage->attempts, attempts_key(0, entry->index), 1, stage->rng) ? entry
                                                                                          : NULL;
}

static bool take_turn(void *self) {
    HazardsStage *stage = self;
    Rng *rng = stage->rng;
    BufferList *waiting = &stage->waiting;
    if (stage->is_aimed && !aimed_code(stage)->lines.count)
        return false;
    /* Code around the change is so much that its news would take all turns. */
    bool is_due = stage->reach > DISTANCE_CHANGED && rng_one_in(rng, 2);
    const Entry *entry = is_due || (waiting->count && rng_one_in(rng, GIVE_WAY_ONE_IN))
                             ? NULL
                             : entry_with_news(stage);
    bool drawn = !entry && (is_due || !waiting->count || rng_one_in(rng, GIVE_WAY_ONE_IN));
    if (drawn && stage->is_aimed && !rng_one_in(rng, GIVE_WAY_ONE_IN))
        entry = entry_through_change(stage);
    entry = drawn && !entry ? draw_entry(stage) : entry;
    if (entry) {
        buffer_assign(&stage->input, entry->input);
    } else if (waiting->count) {
        buffer_free(&stage->input);
        stage->input = waiting->items[--waiting->count];
    } else {
        return false;
    }
    stage->certain = drawn ? CERTAIN_PUSHES : CERTAIN_IN_HASTE;
    examine(stage, buffer_bytes(&stage->input),
            drawn && entry && rng_one_in(rng, 2)
                ? MIRAGE_HAZARDS_SAMPLED + (uint32_t)rng_below(rng, INT32_MAX)
            : stage->is_aimed ? MIRAGE_HAZARDS_NAMED
                              : MIRAGE_HAZARDS_NEAREST);
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    HazardsStage *stage = memory_new(1, sizeof *stage);
    *stage = (HazardsStage){
        .runner = runner,
        .log = runner_log(runner),
        .rng = options->rng,
        .picker = options->picker,
        .checksums = options->checksums,
        .detects_checksums = stage_is_on(options, "checksums"),
        .pusher = hazard_pusher_new(runner, options->solvers, options->rng, take_push, stage)};
    return stage;
}

static void *create_aimed(Runner *runner, const StageOptions *options) {
    if (!coverage_nearness(runner_coverage(runner)))
        return NULL;
    HazardsStage *stage = create(runner, options);
    stage->is_aimed = true;
    return stage;
}

static void destroy(void *self) {
    HazardsStage *stage = self;
    hazard_pusher_free(stage->pusher);
    attempts_free(&stage->attempts);
    map_free(&stage->nearest);
    map_free(&stage->distances);
    map_free(&stage->next_entries);
    free(stage->passes.items);
    buffer_list_free(&stage->waiting);
    buffer_free(&stage->input);
    free(stage);
}

const Stage hazards_stage = {.create = create, .turn = take_turn, .destroy = destroy};
const Stage aimed_hazards_stage = {.create = create_aimed, .turn = take_turn, .destroy = destroy};
