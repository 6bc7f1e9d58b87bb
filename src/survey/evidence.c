#include "survey/evidence.h"

#include "abi/module.h"
#include "base/clock.h"
#include "base/hash.h"
#include "executor/batcher.h"

#include <string.h>

/* Each costs a run of the taint variant, which the sites that it reaches share. */
#define MAX_INPUTS_PER_SITE 500U
/* Operands that are the same for this many inputs are not put to the test by changing bytes. */
#define CONVINCING_INPUTS 32U
#define MAX_CHANGES_PER_SITE 160U
/* A changed script or length often loops, and each such run takes its whole deadline. */
#define MAX_STOPS_PER_SITE 4U
/* Each entry that has to be stopped divides the later ones' timeout by this. */
#define TIMEOUT_DIVISOR 4U
#define LEAST_TIMEOUT_MS 2U

/* The least and the greatest hash of a site's operands in one run. Equal for runs that saw the same
 * operands, however often. */
typedef struct Digest {
    uint64_t least, greatest;
} Digest;

/* What is kept about a site while its evidence is gathered. */
typedef struct Notes {
    Visits chosen, seen;
    OperandGap gap;
    bool labelled, varies;
    Digest first, current;
} Notes;

typedef struct Inquest {
    Survey *survey;
    Evidence *evidence;
    Notes *notes;
    size_t count;
    Map index;        /* from a site to its place in those, plus 1 */
    IndexList inputs; /* that are to be examined */
    TaintLog log;
    unsigned
        entry_timeout_ms; /* like all timeouts, for the source variant: taint gets a multiple */
    uint64_t slowest;     /* of the entries that the taint variant has run to their end */
    Error *error;
    bool failed;
} Inquest;

static const Site *site_at(const Inquest *inquest, size_t index) {
    return &inquest->survey->program.sites.items[inquest->evidence[index].obstacle.site];
}

static void set_controls(Inquest *inquest, uint8_t bits) {
    for (size_t i = 0; i < inquest->count; i++)
        executor_controls(inquest->survey->executor)[inquest->evidence[i].obstacle.site] = bits;
}

static void tell(const Inquest *inquest, const char *task, size_t done, size_t total) {
    inquest->survey->onlooker.tell(inquest->survey->onlooker.context, task, done, total);
}

static void choose_input(void *context, uint32_t input_number, Trace trace) {
    Inquest *inquest = context;
    bool wanted = false;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t site = inquest->survey->program.counters.items[hit_counter(trace.hits[i])].site;
        uint32_t index = map_get(&inquest->index, site);
        if (!index || site_at(inquest, index - 1)->flags & MIRAGE_SITE_ADDRESS)
            continue;
        Visits *chosen = &inquest->notes[index - 1].chosen;
        visits_add(chosen, input_number);
        wanted |= chosen->inputs <= MAX_INPUTS_PER_SITE;
    }
    if (wanted)
        LIST_ADD(&inquest->inputs, input_number);
}

/* Leaves the log empty if the target can no longer be run. Only the result's status and time are
 * valid. */
static Run run_taint(Inquest *inquest, Bytes input, bool operands_only, unsigned timeout_ms) {
    Executor *executor = inquest->survey->executor;
    inquest->log.compares.count = 0;
    if (inquest->failed)
        return (Run){0};
    executor_set_timeout(executor, timeout_ms);
    MirageTaintArea *area = executor_taint(executor);
    area->operands_only = operands_only;
    area->node_count = area->compare_count = area->arena_size = 0;
    const Run *run = batcher_run_once(executor, MIRAGE_TAINT, 0, &input, 1, inquest->error);
    inquest->failed = !run;
    if (!run)
        return (Run){0};
    log_load(&inquest->log, area, input);
    compares_check(&inquest->log, &inquest->survey->program);
    return *run;
}

static unsigned timeout_for(uint64_t nanos) {
    return (unsigned)MIN(nanos / NANOS_PER_MILLI + LEAST_TIMEOUT_MS, INT32_MAX);
}

/* An entry ends in the source variant. If many do not in this one, they must not each take the
 * longest time that one may. */
static Run run_entry(Inquest *inquest, Bytes input, bool operands_only) {
    unsigned timeout_ms = inquest->entry_timeout_ms;
    Run run = run_taint(inquest, input, operands_only, timeout_ms);
    if (run_was_stopped(&run))
        inquest->entry_timeout_ms =
            MIN(timeout_ms, MAX(timeout_ms / TIMEOUT_DIVISOR, timeout_for(inquest->slowest)));
    else
        inquest->slowest = MAX(inquest->slowest, run.nanos);
    return run;
}

/* Operands that depend on the input say more than any that do not. */
static void weigh(Inquest *inquest, size_t index, const MirageCompare *compare,
                  const Reading *reading, uint32_t input_number) {
    Evidence *evidence = &inquest->evidence[index];
    Notes *notes = &inquest->notes[index];
    const Site *site = site_at(inquest, index);
    bool labelled = compare_labelled(&inquest->log, compare, site);
    bool improved = false;
    for (uint32_t outcome = 0; outcome < site->outcomes && labelled >= notes->labelled; outcome++) {
        if (!survey_is_open(inquest->survey, site->counter + outcome))
            continue;
        OperandGap gap = gap_of(site, reading, outcome);
        if (evidence->has_operands && labelled == notes->labelled && !gap_is_less(gap, notes->gap))
            continue;
        improved = evidence->has_operands = true;
        evidence->outcome = outcome;
        notes->gap = gap;
        notes->labelled = labelled;
    }
    if (!improved)
        return;
    evidence->closest = *reading;
    evidence->input_number = input_number;
    log_origins(&inquest->log, compare, site->kind, SIDE_BOTH, &evidence->origins);
}

static void add_to_digest(Digest *digest, const Reading *reading) {
    uint64_t hash = hash_bytes((Bytes){reading->bytes[0], sizeof reading->bytes}) | 1;
    digest->least = digest->least ? MIN(digest->least, hash) : hash;
    digest->greatest = MAX(digest->greatest, hash);
}

static bool digests_equal(Digest a, Digest b) {
    return a.least == b.least && a.greatest == b.greatest;
}

static void examine(Inquest *inquest, uint32_t input_number) {
    IndexList seen = {0};
    for (size_t i = 0; i < inquest->log.compares.count; i++) {
        const MirageCompare *compare = &inquest->log.compares.items[i];
        uint32_t index = map_get(&inquest->index, compare->site);
        if (!index-- || compare->hoisted)
            continue;
        Notes *notes = &inquest->notes[index];
        if (visits_add(&notes->seen, input_number)) {
            notes->current = (Digest){0};
            LIST_ADD(&seen, index);
        }
        Reading reading;
        reading_take(&reading, &inquest->log, compare, site_at(inquest, index));
        add_to_digest(&notes->current, &reading);
        weigh(inquest, index, compare, &reading, input_number);
    }
    for (size_t i = 0; i < seen.count; i++) {
        Notes *notes = &inquest->notes[seen.items[i]];
        if (notes->seen.inputs == 1)
            notes->first = notes->current;
        notes->varies |= !digests_equal(notes->first, notes->current);
    }
    free(seen.items);
}

static void examine_inputs(Inquest *inquest) {
    Buffer input = {0};
    for (size_t i = 0; i < inquest->inputs.count && !inquest->failed; i++) {
        if (survey_read(inquest->survey, inquest->inputs.items[i], &input)) {
            run_entry(inquest, buffer_bytes(&input), false);
            examine(inquest, inquest->inputs.items[i]);
        }
        tell(inquest, "tracing operands", i + 1, inquest->inputs.count);
    }
    buffer_free(&input);
}

/* Changes parts of one input, and watches the operands of one site. */
typedef struct Experiment {
    Inquest *inquest;
    size_t index;
    Buffer entry, input;
    Digest unchanged;
    unsigned runs, stops, timeout_ms;
    bool moved; /* some change has given other operands */
} Experiment;

/* `{0}` if the site is not reached. */
static Digest digest_log(const Experiment *experiment) {
    const Inquest *inquest = experiment->inquest;
    Digest digest = {0};
    for (size_t i = 0; i < inquest->log.compares.count; i++) {
        const MirageCompare *compare = &inquest->log.compares.items[i];
        if (compare->site != inquest->evidence[experiment->index].obstacle.site)
            continue;
        Reading reading;
        reading_take(&reading, &inquest->log, compare, site_at(inquest, experiment->index));
        add_to_digest(&digest, &reading);
    }
    return digest;
}

/* Also sets the time that a changed input gets. `{0}` if the run had to be stopped. */
static Digest observe_entry(Experiment *experiment) {
    experiment->runs++;
    Run run = run_entry(experiment->inquest, buffer_bytes(&experiment->entry), true);
    experiment->timeout_ms = MIN(timeout_for(run.nanos), experiment->inquest->entry_timeout_ms);
    return run_was_stopped(&run) ? (Digest){0} : digest_log(experiment);
}

/* The log of a run that was stopped ends by chance, so it counts as not reaching the site. */
static Digest observe(Experiment *experiment) {
    Inquest *inquest = experiment->inquest;
    experiment->runs++;
    Run run = run_taint(inquest, buffer_bytes(&experiment->input), true, experiment->timeout_ms);
    if (!run_was_stopped(&run))
        return digest_log(experiment);
    experiment->stops++;
    /* A new process may need longer for its first run than a changed input gets. */
    run_entry(inquest, buffer_bytes(&experiment->entry), true);
    return (Digest){0};
}

/* Undoes itself. A small change leaves digits digits, and an uneven one does not cancel out. */
static void flip(Buffer *input, size_t first, size_t size) {
    for (size_t i = first; i < first + size; i++)
        input->data[i] ^= size > 1 && i % 3 == 0 ? 3 : 1;
}

/* Halves a span for as long as changing it disturbs the site. The later half goes first, since
 * nearly every byte of a header keeps the input from getting anywhere. */
static void narrow(Experiment *experiment, size_t first, size_t size) {
    Origins *origins = &experiment->inquest->evidence[experiment->index].origins;
    if (!size || experiment->runs >= MAX_CHANGES_PER_SITE ||
        experiment->stops >= MAX_STOPS_PER_SITE || origins->count == MAX_ORIGINS)
        return;
    flip(&experiment->input, first, size);
    Digest digest = observe(experiment);
    flip(&experiment->input, first, size);
    if (digests_equal(digest, experiment->unchanged))
        return;
    experiment->moved |= digest.least != 0;
    if (size > 1) {
        narrow(experiment, first + size / 2, size - size / 2);
        narrow(experiment, first, size / 2);
    } else if (digest.least) {
        memmove(origins->offsets + 1, origins->offsets, origins->count++ * sizeof(uint32_t));
        origins->first = origins->offsets[0] = (uint32_t)first;
        origins->last = origins->offsets[origins->count - 1];
    }
}

/* Whether a byte more moves the operands. */
static bool length_matters(Experiment *experiment) {
    Buffer *input = &experiment->input;
    if (input->size >= experiment->inquest->survey->max_input)
        return false;
    buffer_append(input, (Bytes){(const uint8_t *)"1", 1});
    Digest digest = observe(experiment);
    input->size--;
    return digest.least && !digests_equal(digest, experiment->unchanged);
}

/* Labels are lost in uninstrumented code and through branches, so their lack proves nothing. */
static Cause experiment_on(Inquest *inquest, size_t index) {
    Evidence *evidence = &inquest->evidence[index];
    Experiment experiment = {.inquest = inquest, .index = index};
    Cause cause = CAUSE_UNSTABLE;
    if (!survey_read(inquest->survey, evidence->input_number, &experiment.entry))
        experiment.entry.size = 0;
    buffer_assign(&experiment.input, buffer_bytes(&experiment.entry));
    uint8_t *control = &executor_controls(inquest->survey->executor)[evidence->obstacle.site];
    *control = MIRAGE_LOG_ALWAYS;
    experiment.unchanged = observe_entry(&experiment);
    if (digests_equal(observe_entry(&experiment), experiment.unchanged)) {
        narrow(&experiment, 0, experiment.unchanged.least ? experiment.input.size : 0);
        evidence->origins.length = experiment.unchanged.least && length_matters(&experiment);
        bool varies = experiment.moved || inquest->notes[index].varies;
        cause = varies ? CAUSE_INDIRECT : CAUSE_CONSTANT;
    }
    *control = 0;
    buffer_free(&experiment.input);
    buffer_free(&experiment.entry);
    return evidence->origins.count || evidence->origins.length ? CAUSE_INFERRED : cause;
}

static Cause find_cause(Inquest *inquest, size_t index) {
    const Evidence *evidence = &inquest->evidence[index];
    const Notes *notes = &inquest->notes[index];
    if (!evidence->has_operands)
        return site_at(inquest, index)->flags & MIRAGE_SITE_ADDRESS ? CAUSE_POINTER : CAUSE_UNKNOWN;
    if (evidence->origins.count || evidence->origins.length)
        return CAUSE_BYTES;
    if (!notes->varies && notes->seen.inputs >= CONVINCING_INPUTS)
        return CAUSE_CONSTANT;
    return experiment_on(inquest, index);
}

static bool phantom_has_taken(const Inquest *inquest, uint32_t counter) {
    const MiragePhantomArea *area = executor_phantom(inquest->survey->executor);
    return memchr(area->best[counter], MIRAGE_TAKEN, MIRAGE_OCCURRENCE_GROUPS) != NULL;
}

/* The campaign's record may be missing or of another build, so the corpus gets a try as well. */
static bool ask_phantom(Inquest *inquest, Passed *passed) {
    Survey *survey = inquest->survey;
    set_controls(inquest, MIRAGE_WATCH);
    if (!survey_pass(survey, &(Pass){.task = "running the phantom", .variant = MIRAGE_PHANTOM},
                     inquest->error))
        return false;
    for (size_t i = 0; i < inquest->count; i++) {
        Evidence *evidence = &inquest->evidence[i];
        const Site *site = site_at(inquest, i);
        for (uint32_t outcome = 0; outcome < site->outcomes; outcome++)
            evidence->phantom_passed |=
                survey_is_open(survey, site->counter + outcome) &&
                (phantom_has_taken(inquest, site->counter + outcome) ||
                 passed_has(passed, program_outcome_key(&survey->program, evidence->obstacle.site,
                                                        outcome)));
    }
    return true;
}

static bool hold(Inquest *inquest, Passed *passed) {
    Pass choice = {"choosing inputs", MIRAGE_SOURCE, choose_input, inquest};
    if (!survey_pass(inquest->survey, &choice, inquest->error))
        return false;
    set_controls(inquest, MIRAGE_LOG_ALWAYS);
    examine_inputs(inquest);
    set_controls(inquest, 0);
    for (size_t i = 0; i < inquest->count && !inquest->failed; i++) {
        inquest->evidence[i].cause = find_cause(inquest, i);
        inquest->evidence[i].examined = inquest->notes[i].seen.inputs;
        tell(inquest, "looking for deciding bytes", i + 1, inquest->count);
    }
    return !inquest->failed && ask_phantom(inquest, passed);
}

bool evidence_gather(Survey *survey, const Obstacle *obstacles, size_t count, Passed *passed,
                     EvidenceList *list, Error *error) {
    if (count == 0)
        return true;
    Inquest inquest = {.survey = survey,
                       .notes = memory_new(count, sizeof(Notes)),
                       .count = count,
                       .entry_timeout_ms = survey->timeout_ms,
                       .error = error};
    for (uint32_t i = 0; i < count; i++) {
        LIST_ADD(list, (Evidence){.obstacle = obstacles[i]});
        *map_at(&inquest.index, obstacles[i].site) = i + 1;
    }
    inquest.evidence = list->items + list->count - count;
    bool ok = hold(&inquest, passed);
    free(inquest.notes);
    free(inquest.inputs.items);
    map_free(&inquest.index);
    log_free(&inquest.log);
    return ok;
}
