#include "survey/evidence.h"

#include "abi/module.h"
#include "base/clock.h"
#include "base/hash.h"
#include "executor/batcher.h"

#include <string.h>

/* Each costs a run of the taint variant, which the sites that it reaches share. */
#define MAX_INPUTS_PER_SITE 500U
#define INPUTS_IN_HASTE 2U
/* Operands that are the same for this many inputs are not put to the test by changing bytes. */
#define CONVINCING_INPUTS 32U
#define MAX_CHANGES_PER_SITE 160U
#define CHANGES_IN_HASTE 24U
/* A changed script or length often loops, and each such run takes its whole deadline. */
#define MAX_STOPS_PER_SITE 4U
/* Each entry that has to be stopped divides the later ones' timeout by this. */
#define TIMEOUT_DIVISOR 4U
#define LEAST_TIMEOUT_MS 2U

/* A hash of a site's operands in one run, in their order. A pass that repeats the last one does not
 * count. It is 0 without any. */
typedef struct OperandDigest {
    uint64_t hash, last;
} OperandDigest;

/* What is kept about a site while its evidence is gathered. */
typedef struct SiteState {
    Visits chosen, seen;
    OperandGap gap;
    uint32_t pass; /* of the closest operands, in their run */
    bool labelled, varies;
    OperandDigest first, current;
} SiteState;

typedef struct Analysis {
    Survey *survey;
    Evidence *evidence;
    SiteState *states;
    size_t count;
    Map index;        /* from a site to its place in those, plus 1 */
    IndexList inputs; /* that are to be examined */
    Map needed;       /* has those that are among the first to reach a site */
    uint64_t nanos;   /* that the current task has spent in the taint variant */
    TaintLog log;
    /* Like all timeouts, it is for the source variant: the taint variant gets a multiple. */
    unsigned entry_timeout_ms;
    uint64_t slowest; /* of the entries that the taint variant has run to their end */
    Error *error;
    bool failed;
} Analysis;

static const Site *site_at(const Analysis *analysis, size_t index) {
    return &analysis->survey->program.sites.items[analysis->evidence[index].blocker.site];
}

static void set_controls(Analysis *analysis, uint8_t bits) {
    for (size_t i = 0; i < analysis->count; i++)
        executor_controls(analysis->survey->executor)[analysis->evidence[i].blocker.site] = bits;
}

static void report_progress(const Analysis *analysis, const char *task, size_t done, size_t total) {
    analysis->survey->progress.report(analysis->survey->progress.context, task, done, total);
}

static void choose_input(void *context, uint32_t input_number, Trace trace) {
    Analysis *analysis = context;
    bool wanted = false;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t site = analysis->survey->program.counters.items[hit_counter(trace.hits[i])].site;
        uint32_t index = map_get(&analysis->index, site);
        if (!index || site_at(analysis, index - 1)->flags & MIRAGE_SITE_ADDRESS)
            continue;
        Visits *chosen = &analysis->states[index - 1].chosen;
        visits_add(chosen, input_number);
        if (chosen->inputs <= INPUTS_IN_HASTE)
            *map_at(&analysis->needed, input_number) = true;
        wanted |= chosen->inputs <= MAX_INPUTS_PER_SITE;
    }
    if (wanted)
        LIST_ADD(&analysis->inputs, input_number);
}

/* Leaves the log empty if the target can no longer be run. Only the result's status and time are
 * valid. */
static Run run_taint(Analysis *analysis, Bytes input, bool operands_only, unsigned timeout_ms) {
    Executor *executor = analysis->survey->executor;
    analysis->log.compares.count = 0;
    if (analysis->failed)
        return (Run){0};
    executor_set_timeout(executor, timeout_ms);
    MirageTaintArea *area = executor_taint(executor);
    area->operands_only = area->logs_loops = operands_only;
    area->node_count = area->compare_count = area->arena_size = 0;
    const Run *run = batcher_run_once(executor, MIRAGE_TAINT, 0, &input, 1, analysis->error);
    area->logs_loops = false;
    analysis->failed = !run;
    if (!run)
        return (Run){0};
    analysis->nanos += run->nanos;
    log_load(&analysis->log, area, input);
    compares_check(&analysis->log, &analysis->survey->program);
    return *run;
}

static bool is_in_haste(const Analysis *analysis) {
    return analysis->nanos >= SURVEY_PATIENCE_NANOS;
}

static unsigned timeout_for(uint64_t nanos) {
    return (unsigned)MIN(nanos / NANOS_PER_MILLI + LEAST_TIMEOUT_MS, INT32_MAX);
}

/* An entry ends in the source variant. If many do not in this one, they must not each take the
 * longest time that one may. */
static Run run_entry(Analysis *analysis, Bytes input, bool operands_only) {
    unsigned timeout_ms = analysis->entry_timeout_ms;
    Run run = run_taint(analysis, input, operands_only, timeout_ms);
    if (run_was_stopped(&run))
        analysis->entry_timeout_ms =
            MIN(timeout_ms, MAX(timeout_ms / TIMEOUT_DIVISOR, timeout_for(analysis->slowest)));
    else
        analysis->slowest = MAX(analysis->slowest, run.nanos);
    return run;
}

/* Operands that depend on the input say more than any that do not. */
static void keep_if_closest(Analysis *analysis, size_t index, const MirageCompare *compare,
                            const OperandValues *values, uint32_t input_number) {
    Evidence *evidence = &analysis->evidence[index];
    SiteState *state = &analysis->states[index];
    const Site *site = site_at(analysis, index);
    bool labelled = compare_labelled(&analysis->log, compare, site);
    bool improved = false;
    for (uint32_t outcome = 0; outcome < site->outcomes && labelled >= state->labelled; outcome++) {
        if (!survey_is_open(analysis->survey, site->counter + outcome))
            continue;
        OperandGap gap = operand_gap_measure(site, values, outcome);
        if (evidence->has_operands && labelled == state->labelled &&
            !operand_gap_is_less(gap, state->gap))
            continue;
        improved = evidence->has_operands = true;
        evidence->outcome = outcome;
        state->gap = gap;
        state->labelled = labelled;
    }
    if (!improved)
        return;
    evidence->closest = *values;
    state->pass = compare->occurrence;
    evidence->input_number = input_number;
    origins_find(&analysis->log, compare, site->kind, SIDE_BOTH, &evidence->origins);
}

static uint64_t hash_of(const OperandValues *values) {
    return hash_bytes((Bytes){values->bytes[0], sizeof values->bytes}) | 1;
}

static void add_to_digest(OperandDigest *digest, uint64_t hash) {
    if (hash != digest->last)
        *digest = (OperandDigest){rng_mix(digest->hash + hash) | 1, hash};
}

static bool digests_equal(OperandDigest a, OperandDigest b) {
    return a.hash == b.hash;
}

static void examine(Analysis *analysis, uint32_t input_number) {
    IndexList seen = {0};
    for (size_t i = 0; i < analysis->log.compares.count; i++) {
        const MirageCompare *compare = &analysis->log.compares.items[i];
        uint32_t index = map_get(&analysis->index, compare->site);
        if (!index-- || compare->hoisted)
            continue;
        SiteState *state = &analysis->states[index];
        if (visits_add(&state->seen, input_number)) {
            state->current = (OperandDigest){0};
            LIST_ADD(&seen, index);
        }
        OperandValues values;
        operand_values_take(&values, &analysis->log, compare, site_at(analysis, index));
        add_to_digest(&state->current, hash_of(&values));
        keep_if_closest(analysis, index, compare, &values, input_number);
    }
    for (size_t i = 0; i < seen.count; i++) {
        SiteState *state = &analysis->states[seen.items[i]];
        if (state->seen.inputs == 1)
            state->first = state->current;
        state->varies |= !digests_equal(state->first, state->current);
    }
    free(seen.items);
}

static void examine_inputs(Analysis *analysis) {
    Buffer input = {0};
    for (size_t i = 0; i < analysis->inputs.count && !analysis->failed; i++) {
        uint32_t number = analysis->inputs.items[i];
        if ((!is_in_haste(analysis) || map_get(&analysis->needed, number)) &&
            survey_read(analysis->survey, number, &input)) {
            run_entry(analysis, buffer_bytes(&input), false);
            examine(analysis, number);
        }
        report_progress(analysis, "tracing operands", i + 1, analysis->inputs.count);
    }
    buffer_free(&input);
}

/* What a run shows of one site. `{0}` if that is not reached. */
typedef struct Sighting {
    OperandDigest all;
    uint64_t earlier; /* a hash of the passes before the closest one */
    uint64_t closest; /* a hash of that pass's operands, or 0 if it is not reached */
    uint32_t last;    /* the last pass's number */
} Sighting;

/* Changes parts of one input, and watches the operands of one site. An interpreter passes a site
 * for each of its instructions, and nearly every byte changes one of those. So a byte is blamed
 * only for a change in the very pass that is reported, when the earlier ones stay as they were. */
typedef struct ByteSearch {
    Analysis *analysis;
    Evidence *evidence;
    const Site *site;
    Buffer entry, input;
    uint32_t pass; /* with the closest operands */
    Sighting unchanged;
    unsigned runs, stops, timeout_ms;
    bool moved; /* some change has given other operands in some pass */
} ByteSearch;

static Sighting read_log(const ByteSearch *search) {
    const TaintLog *log = &search->analysis->log;
    Sighting sighting = {0};
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        if (compare->site != search->evidence->blocker.site || compare->hoisted)
            continue;
        OperandValues values;
        operand_values_take(&values, log, compare, search->site);
        uint64_t hash = hash_of(&values);
        add_to_digest(&sighting.all, hash);
        if (compare->occurrence < search->pass)
            sighting.earlier = rng_mix(sighting.earlier + hash);
        if (compare->occurrence == search->pass)
            sighting.closest = hash;
        sighting.last = MAX(sighting.last, compare->occurrence);
    }
    return sighting;
}

/* Also sets the time that a changed input gets. `{0}` if the run had to be stopped. */
static Sighting observe_entry(ByteSearch *search) {
    search->runs++;
    Run run = run_entry(search->analysis, buffer_bytes(&search->entry), true);
    search->timeout_ms = MIN(timeout_for(run.nanos), search->analysis->entry_timeout_ms);
    return run_was_stopped(&run) ? (Sighting){0} : read_log(search);
}

/* The log of a run that was stopped ends by chance, so it counts as not reaching the site. */
static Sighting observe(ByteSearch *search) {
    Analysis *analysis = search->analysis;
    search->runs++;
    Run run = run_taint(analysis, buffer_bytes(&search->input), true, search->timeout_ms);
    if (!run_was_stopped(&run)) {
        Sighting sighting = read_log(search);
        search->moved |= sighting.all.hash && !digests_equal(sighting.all, search->unchanged.all);
        return sighting;
    }
    search->stops++;
    /* A new process may need longer for its first run than a changed input gets. */
    run_entry(analysis, buffer_bytes(&search->entry), true);
    return (Sighting){0};
}

static bool moves_pass(const ByteSearch *search, Sighting sighting) {
    return sighting.closest && sighting.closest != search->unchanged.closest &&
           sighting.earlier == search->unchanged.earlier;
}

/* Undoes itself. A small change leaves digits digits, and an uneven one does not cancel out. */
static void flip(Buffer *input, size_t first, size_t size) {
    for (size_t i = first; i < first + size; i++)
        input->data[i] ^= size > 1 && i % 3 == 0 ? 3 : 1;
}

/* Halves a span for as long as changing it disturbs the pass. The later half goes first, since
 * nearly every byte of a header keeps the input from getting anywhere. */
static void narrow(ByteSearch *search, size_t first, size_t size) {
    Origins *origins = &search->evidence->origins;
    unsigned most = is_in_haste(search->analysis) ? CHANGES_IN_HASTE : MAX_CHANGES_PER_SITE;
    if (!size || search->runs >= most || search->stops >= MAX_STOPS_PER_SITE ||
        origins->count == MAX_ORIGINS)
        return;
    flip(&search->input, first, size);
    Sighting sighting = observe(search);
    flip(&search->input, first, size);
    if (sighting.closest == search->unchanged.closest)
        return;
    if (size > 1) {
        narrow(search, first + size / 2, size - size / 2);
        narrow(search, first, size / 2);
    } else if (moves_pass(search, sighting) && sighting.last == search->unchanged.last) {
        /* With more passes or fewer, another one may just have taken this one's number. */
        memmove(origins->offsets + 1, origins->offsets, origins->count++ * sizeof(uint32_t));
        origins->first = origins->offsets[0] = (uint32_t)first;
        origins->last = origins->offsets[origins->count - 1];
    }
}

/* Whether a byte more moves the operands. */
static bool length_matters(ByteSearch *search) {
    Buffer *input = &search->input;
    if (input->size >= search->analysis->survey->max_input)
        return false;
    size_t end = parts_file(buffer_bytes(input), search->analysis->survey->form).size;
    buffer_replace(input, end, 0, (Bytes){(const uint8_t *)"1", 1});
    Sighting sighting = observe(search);
    buffer_replace(input, end, 1, (Bytes){0});
    return moves_pass(search, sighting);
}

/* A label may be stale, or lead to bytes that cancel out. It is wrong if the pass comes out the
 * same whatever they are. A changed option might be one that is excluded, so those are believed. */
static bool are_labels_wrong(ByteSearch *search) {
    static const uint8_t changes[][2] = {{0xff, 0x01}, {0xff, 0xff}, {0, 0}, {0, '7'}, {0, 0x80}};
    const Origins *origins = &search->evidence->origins;
    Bytes file = parts_file(buffer_bytes(&search->entry), search->analysis->survey->form);
    bool is_same = search->unchanged.closest && !origins->length && origins->count < MAX_ORIGINS &&
                   origins->last < file.size;
    for (size_t i = 0; is_same && i < COUNT_OF(changes); i++) {
        for (uint32_t n = 0; n < origins->count; n++) {
            uint32_t offset = origins->offsets[n];
            search->input.data[offset] =
                (file.data[offset] & changes[i][0]) ^ (uint8_t)(changes[i][1] + n * (i == 0));
        }
        is_same = observe(search).closest == search->unchanged.closest;
    }
    buffer_assign(&search->input, buffer_bytes(&search->entry));
    return is_same;
}

/* Labels are lost in uninstrumented code and through branches, so their lack proves nothing. */
static BlockerCause search_for_bytes(ByteSearch *search, bool varies) {
    Origins *origins = &search->evidence->origins;
    search->unchanged = observe_entry(search);
    bool has_labels = origins->count || origins->length;
    if (has_labels && !are_labels_wrong(search))
        return CAUSE_BYTES;
    *origins = (Origins){0};
    if (!digests_equal(observe_entry(search).all, search->unchanged.all))
        return CAUSE_UNSTABLE;
    if (search->unchanged.closest) {
        narrow(search, 0,
               parts_file(buffer_bytes(&search->input), search->analysis->survey->form).size);
        origins->length = length_matters(search);
    }
    if (origins->count || origins->length)
        return CAUSE_INFERRED;
    return varies || has_labels || search->moved ? CAUSE_INDIRECT : CAUSE_CONSTANT;
}

static BlockerCause try_changes(Analysis *analysis, size_t index) {
    Evidence *evidence = &analysis->evidence[index];
    ByteSearch search = {analysis, evidence, site_at(analysis, index),
                         .pass = analysis->states[index].pass};
    if (!survey_read(analysis->survey, evidence->input_number, &search.entry))
        search.entry.size = 0;
    buffer_assign(&search.input, buffer_bytes(&search.entry));
    uint8_t *control = &executor_controls(analysis->survey->executor)[evidence->blocker.site];
    *control = MIRAGE_LOG_ALWAYS;
    BlockerCause cause = search_for_bytes(&search, analysis->states[index].varies);
    *control = 0;
    buffer_free(&search.input);
    buffer_free(&search.entry);
    return cause;
}

static BlockerCause find_cause(Analysis *analysis, size_t index) {
    const Evidence *evidence = &analysis->evidence[index];
    const SiteState *state = &analysis->states[index];
    if (!evidence->has_operands)
        return site_at(analysis, index)->flags & MIRAGE_SITE_ADDRESS ? CAUSE_POINTER
                                                                     : CAUSE_UNKNOWN;
    if (!evidence->origins.count && !evidence->origins.length && !state->varies &&
        state->seen.inputs >= CONVINCING_INPUTS)
        return CAUSE_CONSTANT;
    return try_changes(analysis, index);
}

static bool phantom_has_taken(const Analysis *analysis, uint32_t counter) {
    const MiragePhantomArea *area = executor_phantom(analysis->survey->executor);
    return memchr(area->best[counter], MIRAGE_TAKEN, MIRAGE_OCCURRENCE_GROUPS) != NULL;
}

/* The campaign's record may be missing or of another build, so the corpus gets a try as well. */
static bool ask_phantom(Analysis *analysis, PhantomOutcomes *passed) {
    Survey *survey = analysis->survey;
    set_controls(analysis, MIRAGE_WATCH);
    if (!survey_pass(survey,
                     &(SurveyPass){.task = "running the phantom", .variant = MIRAGE_PHANTOM},
                     analysis->error))
        return false;
    for (size_t i = 0; i < analysis->count; i++) {
        Evidence *evidence = &analysis->evidence[i];
        const Site *site = site_at(analysis, i);
        for (uint32_t outcome = 0; outcome < site->outcomes; outcome++)
            evidence->phantom_passed |=
                survey_is_open(survey, site->counter + outcome) &&
                (phantom_has_taken(analysis, site->counter + outcome) ||
                 phantom_outcomes_has(
                     passed,
                     program_outcome_key(&survey->program, evidence->blocker.site, outcome)));
    }
    return true;
}

static bool analyse(Analysis *analysis, PhantomOutcomes *passed) {
    SurveyPass choice = {"choosing inputs", MIRAGE_SOURCE, choose_input, analysis};
    if (!survey_pass(analysis->survey, &choice, analysis->error))
        return false;
    set_controls(analysis, MIRAGE_LOG_ALWAYS);
    examine_inputs(analysis);
    set_controls(analysis, 0);
    analysis->nanos = 0;
    for (size_t i = 0; i < analysis->count && !analysis->failed; i++) {
        analysis->evidence[i].cause = find_cause(analysis, i);
        analysis->evidence[i].examined = analysis->states[i].seen.inputs;
        report_progress(analysis, "looking for deciding bytes", i + 1, analysis->count);
    }
    return !analysis->failed && ask_phantom(analysis, passed);
}

bool evidence_gather(Survey *survey, const Blocker *blockers, size_t count, PhantomOutcomes *passed,
                     EvidenceList *list, Error *error) {
    if (count == 0)
        return true;
    Analysis analysis = {.survey = survey,
                         .states = memory_new(count, sizeof(SiteState)),
                         .count = count,
                         .entry_timeout_ms = survey->timeout_ms,
                         .error = error};
    for (uint32_t i = 0; i < count; i++) {
        LIST_ADD(list, (Evidence){.blocker = blockers[i]});
        *map_at(&analysis.index, blockers[i].site) = i + 1;
    }
    analysis.evidence = list->items + list->count - count;
    bool ok = analyse(&analysis, passed);
    free(analysis.states);
    free(analysis.inputs.items);
    map_free(&analysis.index);
    map_free(&analysis.needed);
    log_free(&analysis.log);
    return ok;
}
