#include "worker/runner.h"

#include "abi/module.h"
#include "base/clock.h"
#include "checker/checker.h"
#include "worker/custom_mutators.h"

#include <math.h>
#include <string.h>

/* A repeatable campaign's estimate of a run's cost. */
#define NANOS_PER_RUN 1000
#define NANOS_PER_FORK 200000
#define NANOS_PER_HIT 4
#define BYTES_PER_NANO 4
#define NANOS_PER_TAINT_RUN 20000
#define NANOS_PER_TAINT_RECORD 50
/* What mutating and judging add to a run's own time. */
#define OVERHEAD_NANOS 200
/* How often the same novelty or failure of another lane is tried on the source. */
#define MAX_SUSPICIONS 3
#define MAX_SUSPICION_KEYS (1U << 16)
#define SANITIZED_ONE_IN 4U
#define MAX_SUSPECTS 256
/* The shield learns only between batches, so for some runs after a timeout they are short. Those of
 * offers have their own limit. */
#define WARY_RUNS 1024U
#define WARY_BATCH 16U
/* A stage gives up its other mutants after this many stopped runs. They are near relatives, and one
 * sweep of a size field could otherwise cost hundreds of timeouts. */
#define MAX_STOPS 16U
/* Mutants of a slow entry get this multiple of its time, in batches of about this length. */
#define SLOW_FACTOR 3U
#define SLOW_BATCH_MS 500U
/* Solving from an input that hangs costs twenty of these. */
#define MAX_STUDIED_TIMEOUT_MS 20U

static bool is_without(const Trials *trials, Feature feature) {
    return trials->options->without >> feature & 1;
}

static bool load_modules(Trials *trials, Error *error) {
    if (trials->module_count == executor_module_count(trials->executor))
        return true;
    for (; trials->module_count < executor_module_count(trials->executor); trials->module_count++) {
        const TargetModule *module = executor_module(trials->executor, trials->module_count);
        if (!program_add(&trials->program, module->table, &module->placement, error))
            return error_set(error, "%s: %s", module->path, error->message);
    }
    coverage_grow(trials->coverage);
    if (trials->donors)
        donors_grow(trials->donors);
    return true;
}

bool trials_start(Trials *trials, const WorkerOptions *options, Exchange *exchange, Error *error) {
    *trials = (Trials){.options = options, .exchange = exchange, .run_limit = UINT64_MAX};
    Executor *executor = trials->executor = executor_start(&options->executor, error);
    if (!executor || !custom_start(&trials->custom, executor, &options->executor, options->mutators,
                                   options->seed + options->index, error))
        return false;
    trials->corpus = corpus_new();
    trials->shield = shield_new();
    trials->coverage = coverage_new(&trials->program, executor_known(executor),
                                    !is_without(trials, FEATURE_TABLES));
    if (!is_without(trials, STAGE_PHANTOM))
        trials->donors =
            donors_new(&trials->program, executor_phantom(executor), executor_controls(executor));
    trials->stage_start = clock_nanos();
    return load_modules(trials, error);
}

void trials_stop(Trials *trials) {
    custom_stop(trials->custom);
    for (size_t i = 0; i < trials->suspects.count; i++)
        buffer_free(&trials->suspects.items[i]);
    for (size_t i = 0; i < trials->nominees.count; i++)
        buffer_free(&trials->nominees.items[i]);
    free(trials->suspects.items);
    free(trials->nominees.items);
    free(trials->sloped.items);
    free(trials->forced.items);
    free((void *)trials->fresh.items);
    failed_edges_free(&trials->failed_edges);
    map_free(&trials->suspicions);
    donors_free(trials->donors);
    shield_free(trials->shield);
    corpus_free(trials->corpus);
    coverage_free(trials->coverage);
    program_free(&trials->program);
    if (trials->executor)
        executor_stop(trials->executor);
}

bool trials_can_run(const Trials *trials) {
    return !trials->interrupted && !trials->error.message[0] &&
           trials->stats.runs + trials->queued < trials->run_limit;
}

uint64_t trials_now(const Trials *trials) {
    return trials->options->repeatable ? trials->spending.on_runs : clock_nanos();
}

uint64_t trials_cost(const Trials *trials, const Run *run) {
    if (!trials->options->repeatable)
        return run->nanos + OVERHEAD_NANOS;
    if (run->status == RUN_TIMEOUT || run->status == RUN_OUT_OF_MEMORY)
        return trials->stats.timeout_ms * NANOS_PER_MILLI;
    if (run->status == RUN_CRASH && strcmp(executor_kind(trials->executor), "in-process") == 0)
        return NANOS_PER_FORK;
    return NANOS_PER_RUN + (uint64_t)run->hits * NANOS_PER_HIT + run->input.size / BYTES_PER_NANO;
}

void trials_control(Trials *trials, const uint32_t *sites, size_t count, uint8_t bit, bool set) {
    uint8_t *controls = executor_controls(trials->executor);
    for (size_t i = 0; i < count; i++)
        controls[sites[i]] = set ? controls[sites[i]] | bit : controls[sites[i]] & ~bit;
}

/* A harness may set itself up in its first call, in each new process. */
static unsigned usual_timeout_ms(const Trials *trials) {
    uint64_t ms = MAX(trials->stats.timeout_ms, 2 * trials->first_call_nanos / NANOS_PER_MILLI);
    return (unsigned)MIN(ms, trials->options->executor.timeout_ms);
}

static bool is_on_slow_entry(const Trials *trials) {
    return trials->slow_timeout_ms && slow_budget_allows(&trials->slow_budget);
}

static unsigned timeout_ms(const Trials *trials) {
    if (trials->timeout_ms)
        return trials->timeout_ms;
    return is_on_slow_entry(trials) ? trials->slow_timeout_ms : usual_timeout_ms(trials);
}

void trials_begin_turn(Trials *trials) {
    trials->slow_timeout_ms = 0;
}

bool trials_expect(Trials *trials, const Entry *entry) {
    uint64_t needed =
        MIN((uint64_t)entry->slow_ms * SLOW_FACTOR, trials->options->executor.timeout_ms);
    if (needed <= usual_timeout_ms(trials))
        return true;
    trials->slow_timeout_ms = (unsigned)MAX(needed, trials->slow_timeout_ms);
    return slow_budget_allows(&trials->slow_budget);
}

static bool is_slow(const Trials *trials, const Run *run) {
    return run->nanos * SLOW_FACTOR > usual_timeout_ms(trials) * NANOS_PER_MILLI;
}

static void charge_slow_runs(Trials *trials, Batch batch, uint64_t nanos) {
    uint64_t slow_nanos = 0;
    for (size_t i = 0; trials->slow_timeout_ms && i < batch.count; i++)
        slow_nanos += is_slow(trials, &batch.runs[i]) ? batch.runs[i].nanos : 0;
    bool stuck = trials->spending.on_runs > 2 * trials->last_edge;
    slow_budget_spend(&trials->slow_budget, nanos, slow_nanos, stuck);
}

static Batch execute(Trials *trials, MirageVariant variant, unsigned reports) {
    Batch batch = {.finds = trials->finds};
    executor_set_timeout(trials->executor, timeout_ms(trials));
    if (!trials->runs_whole)
        executor_limit_stops(trials->executor, MAX_STOPS - MIN(trials->stops, MAX_STOPS - 1));
    trials->queued = 0;
    trials->runs_whole = false;
    bool ran = trials->custom ? custom_run(trials->custom, variant, reports, &batch.runs,
                                           &batch.count, &trials->error)
                              : executor_run(trials->executor, variant, reports, &batch.runs,
                                             &batch.count, &trials->error);
    if (!ran || !load_modules(trials, &trials->error))
        return (Batch){0};
    trials->stats.runs += batch.count;
    trials->spending.runs += batch.count;
    trials->stats.stages[trials->stage].runs += batch.count;
    uint64_t before = trials->spending.on_runs, failed_nanos = 0;
    for (size_t i = 0; i < batch.count; i++) {
        uint64_t cost = trials_cost(trials, &batch.runs[i]);
        failed_nanos += batch.runs[i].status >= RUN_CRASH ? cost : 0;
        trials->spending.on_runs += cost;
        trials->stops += run_was_stopped(&batch.runs[i]);
        if (batch.runs[i].status == RUN_TIMEOUT) {
            trials->spending.on_timeouts += cost;
            trials->spending.timeouts++;
            trials->wary_until = trials->stats.runs + WARY_RUNS;
        }
        trials->finds[i] = (Find){0};
    }
    charge_slow_runs(trials, batch, trials->spending.on_runs - before);
    if (trials->stats.seeded && variant != MIRAGE_TAINT)
        shield_learn(trials->shield, batch.runs, batch.count, trials->spending.on_runs - before,
                     failed_nanos);
    return batch;
}

Trace trials_trace(const Trials *trials, const Run *run) {
    for (size_t i = 0; i < run->trace_size; i++)
        if (!hit_count(run->trace[i]) ||
            hit_counter(run->trace[i]) >= trials->program.counters.count ||
            (i && hit_counter(run->trace[i]) <= hit_counter(run->trace[i - 1])))
            return (Trace){0};
    return (Trace){run->trace, run->trace_size};
}

static Find keep_if_new(Trials *trials, const Run *run, int finder) {
    Trace trace = trials_trace(trials, run);
    /* A slow entry is dear, and hit counts alone are not worth one. */
    bool had_more_time =
        trials->slow_timeout_ms || (trials->timeout_ms && !trials->options->repeatable);
    bool slow = had_more_time && is_slow(trials, run);
    if (slow && trials->slow_timeout_ms && !coverage_judge(trials->coverage, trace).edges)
        return (Find){0};
    size_t edges = coverage_edge_count(trials->coverage);
    Novelty novelty = coverage_merge(trials->coverage, trace);
    for (; trials->donors && edges < coverage_edge_count(trials->coverage); edges++)
        donors_retire(trials->donors, coverage_edge(trials->coverage, edges));
    if (!novelty.features)
        return (Find){0};
    const WorkerOptions *options = trials->options;
    Bytes input = run->input;
    exchange_publish(trials->exchange, options->index, &input, &trials->error);
    Entry *entry = corpus_add(trials->corpus, input, trace, trials_cost(trials, run));
    entry->slow_ms = slow ? (uint32_t)(run->nanos / NANOS_PER_MILLI) : 0;
    entry->nanos = slow ? MAX(entry->nanos, run->nanos) : entry->nanos;
    trials->last_edge = novelty.edges ? trials->spending.on_runs : trials->last_edge;
    entry->new_state = novelty.states;

    bool own = finder == FROM_SEEDS ? entry->index % options->count == options->index
                                    : finder == (int)options->index;
    entry->studied = !own;
    if (own && novelty.edges)
        LIST_ADD(&trials->fresh, entry);

    trials->stats.stages[trials->stage].finds++;
    trials->stats.stages[trials->stage].new_edges += novelty.edges;
    return (Find){entry,
                  novelty.edges ? EDGE_REWARD + log2f((float)novelty.edges) : FEATURE_REWARD};
}

/* Two failures with one stack may yet be two bugs, if one of them has taken a new way there. */
static void report(Trials *trials, Run run) {
    uint64_t news =
        failed_edges_merge(&trials->failed_edges, trials->coverage, trials_trace(trials, &run));
    bool can_be_studied = run.status == RUN_TIMEOUT ? timeout_ms(trials) <= MAX_STUDIED_TIMEOUT_MS
                                                    : !run_was_stopped(&run);
    if (news && can_be_studied)
        failed_edges_keep(&trials->failed_edges, run.input);
    Sighting sighting = {.run = &run, .novelty = news};
    triage_submit(exchange_triage(trials->exchange), sighting, &trials->error);
}

static void note_first_call(Trials *trials, const Run *run) {
    if (run->history && !run->earlier_runs && run->nanos &&
        (!trials->first_call_nanos || run->nanos < trials->first_call_nanos))
        trials->first_call_nanos = run->nanos;
}

static Batch run_source(Trials *trials, unsigned reports) {
    Batch batch = execute(trials, MIRAGE_SOURCE, reports);
    checker_sample(trials->options->checker, batch.runs, batch.count);
    for (size_t i = 0; i < batch.count && !trials->error.message[0]; i++) {
        const Run *run = &batch.runs[i];
        if (run->status >= RUN_CRASH) {
            report(trials, *run);
            continue;
        }
        note_first_call(trials, run);
        trials->stats.passed += run->status == RUN_OK;
        if (run->status == RUN_OK && run->trace)
            trials->finds[i] = keep_if_new(trials, run, trials->finders[i]);
        trials->reward += trials->finds[i].reward;
    }
    Run last;
    if (batch.count && !trials->error.message[0] && executor_has_outgrown(trials->executor, &last))
        report(trials, last);
    return batch;
}

/* What a phantom run may be worth on the source. A failure is worth a look, but no reward. */
static bool is_suspicious(Trials *trials, const Run *run, float *reward) {
    uint64_t key = run->signature + run->status * UINT64_C(2);
    if (run->status == RUN_OK && run->trace) {
        Novelty novelty = coverage_judge(trials->coverage, trials_trace(trials, run));
        if (!novelty.features)
            return false;
        key = novelty.hash;
        *reward = novelty.edges ? EDGE_REWARD : FEATURE_REWARD;
    } else if (run->status == RUN_OK || run->status == RUN_REJECTED) {
        return false;
    }
    /* After the first few, ever more rarely: the same thing may yet happen for a better reason. */
    if (trials->suspicions.count == MAX_SUSPICION_KEYS)
        map_free(&trials->suspicions);
    uint32_t times = ++*map_at(&trials->suspicions, key + trials->lane);
    if (times > 1)
        *reward = 0;
    return times <= MAX_SUSPICIONS || (times & (times - 1)) == 0;
}

/* The phantom has no sanitizer, so the source must see some forced runs that look ordinary. */
static bool is_sampled(const Trials *trials, size_t index) {
    return trials->lane == LANE_FORCED && index % SANITIZED_ONE_IN == 0 && trials->forced.count &&
           trials->program.sites.items[trials->forced.items[0]].flags & MIRAGE_SITE_SANITIZED;
}

static void watch_slopes(Trials *trials) {
    uint8_t *controls = executor_controls(trials->executor);
    for (size_t i = 0; i < trials->sloped.count; i++)
        if (!(controls[trials->sloped.items[i]] & MIRAGE_FAULTY))
            controls[trials->sloped.items[i]] |= MIRAGE_WATCH;
    executor_phantom(trials->executor)->slope_count = (uint32_t)trials->sloped.count;
}

static Batch run_phantom(Trials *trials, unsigned reports) {
    MiragePhantomArea *area = executor_phantom(trials->executor);
    bool forced = trials->lane == LANE_FORCED;
    area->note_count = area->faulted_runs = 0;
    if (trials->donors)
        donors_watch(trials->donors, trials->first_watched, forced ? 0 : trials->end_watched);
    watch_slopes(trials);
    trials_control(trials, trials->forced.items, trials->forced.count, MIRAGE_FORCE, forced);
    Batch batch = execute(trials, MIRAGE_PHANTOM, reports);
    trials_control(trials, trials->forced.items, trials->forced.count, MIRAGE_FORCE, false);
    trials->stats.phantom_runs += batch.count;
    trials->stats.phantom_faulted_runs += MIN(area->faulted_runs, batch.count);

    size_t notes = trials->donors ? MIN(area->note_count, MIRAGE_MAX_NOTES) : 0;
    for (size_t i = 0; i < notes; i++) {
        MirageNote note = area->notes[i];
        if (note.score == MIRAGE_TAKEN)
            exchange_note_passed(trials->exchange,
                                 program_outcome_key(&trials->program, note.site, note.outcome));
        if (note.run < batch.count && donors_note(trials->donors, note, batch.runs[note.run].input))
            team_give_donor(trials->options->team,
                            trials->program.sites.items[note.site].counter + note.outcome,
                            batch.runs[note.run].input);
    }
    for (size_t i = 0; i < batch.count; i++) {
        if ((forced && trials->suspects.count == MAX_SUSPECTS) ||
            !(is_suspicious(trials, &batch.runs[i], &trials->finds[i].reward) ||
              is_sampled(trials, i)))
            continue;
        Buffer copy = {0};
        buffer_assign(&copy, batch.runs[i].input);
        if (forced)
            LIST_ADD(&trials->suspects, copy);
        else
            LIST_ADD(&trials->nominees, copy);
    }
    return batch;
}

Batch trials_run(Trials *trials, unsigned reports) {
    if (!trials->queued)
        return (Batch){0};
    return trials->lane == LANE_SOURCE ? run_source(trials, reports) : run_phantom(trials, reports);
}

uint8_t *trials_reserve(Trials *trials, size_t capacity) {
    bool full = trials->queued >= WARY_BATCH && trials->stats.runs < trials->wary_until &&
                trials->stage != STAGE_SEEDS;
    full |= trials->queued * trials->slow_timeout_ms >= SLOW_BATCH_MS * SLOW_FACTOR;
    return trials_can_run(trials) && !full ? executor_reserve(trials->executor, capacity) : NULL;
}

void trials_commit(Trials *trials, size_t size) {
    executor_commit(trials->executor, size);
    trials->finders[trials->queued++] = (int)trials->options->index;
}

static bool enqueue(Trials *trials, Bytes input) {
    if (input.size > trials->options->executor.max_input)
        return false;
    uint8_t *room = trials_reserve(trials, input.size);
    if (!room) {
        trials_run(trials, 0);
        room = trials_reserve(trials, input.size);
    }
    if (!room)
        return false;
    if (input.size)
        memcpy(room, input.data, input.size);
    trials_commit(trials, input.size);
    return true;
}

void trials_add(Trials *trials, Bytes input) {
    if (enqueue(trials, input))
        trials->runs_whole = true;
}

void trials_propose_risky(Trials *trials, Bytes input) {
    if (trials->stops < MAX_STOPS)
        enqueue(trials, input);
}

void trials_propose(Trials *trials, Bytes input) {
    if (trials->stops < MAX_STOPS && shield_admits_aimed(trials->shield, input))
        enqueue(trials, input);
}

void trials_add_offer(Trials *trials, Offer offer) {
    if (!enqueue(trials, offer.input))
        return;
    trials->finders[trials->queued - 1] = offer.finder;
    trials->runs_whole = true;
}

static void confirm_nominees(Trials *trials) {
    trials->lane = LANE_SOURCE;
    for (size_t i = 0; i < trials->nominees.count; i++) {
        Bytes input = buffer_bytes(&trials->nominees.items[i]);
        trials_add(trials, input);
        /* It may have failed on the phantom, and this is the last that is heard of it. */
        if (trials->interrupted || trials->stats.runs + trials->queued >= trials->run_limit)
            triage_propose(exchange_triage(trials->exchange), input);
        buffer_free(&trials->nominees.items[i]);
    }
    trials->nominees.count = 0;
    trials_run(trials, 0);
}

void trials_run_slow(Trials *trials, Bytes input, unsigned ms) {
    trials_run(trials, 0);
    trials->slow_timeout_ms = trials->timeout_ms =
        (unsigned)MIN((uint64_t)ms * SLOW_FACTOR + usual_timeout_ms(trials),
                      trials->options->executor.timeout_ms);
    SlowBudget budget = trials->slow_budget; /* triage has paid */
    trials_add(trials, input);
    trials_run(trials, 0);
    trials->slow_budget = budget;
    trials->slow_timeout_ms = trials->timeout_ms = 0;
}

void trials_switch(Trials *trials, Feature stage, Lane lane) {
    trials_run(trials, 0);
    confirm_nominees(trials);
    uint64_t now = clock_nanos();
    trials->stats.stages[trials->stage].nanos += now - trials->stage_start;
    trials->stage_start = now;
    trials->stage = stage;
    trials->lane = lane;
    trials->stops = 0;
}

bool trials_taint(Trials *trials, Bytes input, bool operands_only, TaintLog *log) {
    trials_run(trials, 0);
    if (!enqueue(trials, input))
        return false;
    uint64_t start = clock_nanos();
    MirageTaintArea *area = executor_taint(trials->executor);
    area->operands_only = operands_only;
    area->node_count = area->compare_count = area->arena_size = 0;
    bool ran = execute(trials, MIRAGE_TAINT, 0).count;
    if (ran)
        log_load(log, area, input);
    trials->spending.on_runs +=
        NANOS_PER_TAINT_RUN + (log->nodes.count + log->compares.count) * NANOS_PER_TAINT_RECORD;
    trials->stats.taint_runs++;
    trials->stats.taint_nanos += clock_nanos() - start;
    return ran;
}
