#include "minimise/minimiser.h"

#include "base/clock.h"
#include "base/map.h"
#include "executor/batcher.h"
#include "minimise/part_shrink.h"

/* What each kind of long shot may waste. More finds a few bytes more, ever more rarely. */
#define PATIENCE_NANOS (30 * NANOS_PER_MILLI)
/* What an executor adds to a single run's own time. */
#define TURN_NANOS 30000U
/* A candidate gets this multiple of the time that the bug's own input takes. */
#define TIMEOUT_FACTOR 10U
#define LEAST_FILTER_TIMEOUT_MS 20U
#define LEAST_FRESH_TIMEOUT_MS 100U
/* In a hurry, the limits that stop a hang or a hoard are this much lower. */
#define HURRIED_TIME_DIVISOR 40U
#define HURRIED_MEMORY_DIVISOR 16U
#define LEAST_HURRIED_MEMORY_MB 32U
/* A flaky bug's candidates get as many runs as it should need, twice over, up to this. */
#define MAX_ATTEMPTS 8U
/* A run is timed this often, but only once if it is slow. */
#define TIMINGS 3U
#define SLOW_NANOS (200 * NANOS_PER_MILLI)
/* Quick candidates share a turn, the more the longer none has failed: one that is accepted makes
 * those after it void. */
#define PASSES_PER_CANDIDATE 4U
#define BATCH_BYTES (1U << 18)

typedef enum PlaceMatch {
    PLACE_UNKNOWN,
    PLACE_OF_THE_BUG,
    PLACE_OF_ANOTHER
} PlaceMatch;

struct Minimiser {
    Binary binary;
    Symboliser *symboliser;
    Bug bug;
    MinimiserCondition *condition; /* may be NULL */
    void *condition_context;
    unsigned attempts;
    Sequence earlier;
    Buffer proven;
    DiagnosedRun proof; /* of `proven`, once that is not the first input */
    PartShrinker *shrinker;
    bool hurried, done;
    uint64_t runs;
    uint64_t run_nanos; /* of the bug's own input, at best */
    uint64_t last_nanos;
    bool timed_out;        /* the last run */
    uint64_t quick_passes; /* in a row */

    Diagnoser *diagnoser;
    DiagnosedRun diagnosed;
    Executor *filter; /* NULL unless it shows the bug */
    Map places;       /* by the filter's signature */
};

static bool is_limited(const Minimiser *minimiser) {
    return kind_is(minimiser->bug.kind, KIND_IS_LIMIT);
}

static bool open_diagnoser(Minimiser *minimiser, bool lowered, Error *error) {
    Binary binary = minimiser->binary;
    unsigned *memory_mb = &binary.executor.memory_mb;
    bool hang = kind_is(minimiser->bug.kind, KIND_IS_HANG);
    if (lowered && !hang)
        *memory_mb =
            MIN(*memory_mb, MAX(*memory_mb / HURRIED_MEMORY_DIVISOR, LEAST_HURRIED_MEMORY_MB));
    diagnoser_close(minimiser->diagnoser);
    minimiser->diagnoser = diagnoser_open(
        &binary, minimiser->symboliser,
        kind_is(minimiser->bug.kind, KIND_IS_LEAK) ? SANITIZE_FOR_GROUPING : SANITIZE_WITHOUT_LEAKS,
        error);
    if (!minimiser->diagnoser)
        return false;
    diagnoser_seek(minimiser->diagnoser, &minimiser->bug);
    unsigned limit = binary.executor.timeout_ms;
    if (lowered && hang)
        diagnoser_set_timeout(minimiser->diagnoser, MIN(limit, MAX(limit / HURRIED_TIME_DIVISOR,
                                                                   LEAST_FILTER_TIMEOUT_MS)));
    return true;
}

static bool examine(Minimiser *minimiser, Bytes input, bool *shown, Error *error) {
    *shown = false;
    for (unsigned i = 0; i < minimiser->attempts && !*shown; i++) {
        uint64_t started = clock_nanos();
        if (!diagnoser_run(minimiser->diagnoser, &minimiser->earlier, input, &minimiser->diagnosed,
                           error))
            return false;
        minimiser->last_nanos = clock_nanos() - started;
        minimiser->timed_out = minimiser->diagnosed.run.status == RUN_TIMEOUT;
        /* An input that crashes the program by itself is the more convincing one. */
        const ObservedBug *observed = diagnosed_find(&minimiser->diagnosed, &minimiser->bug);
        *shown = observed && observed->diagnosis.bug.has_symptom >= minimiser->bug.has_symptom;
        if (*shown && minimiser->condition)
            return minimiser->condition(minimiser->condition_context, &minimiser->earlier, input,
                                        &minimiser->diagnosed, observed, shown, error);
    }
    return true;
}

static const Run *run_filter(Minimiser *minimiser, const Bytes *inputs, size_t count,
                             Error *error) {
    return batcher_run_once(minimiser->filter, MIRAGE_SOURCE, 0, inputs, count, error);
}

static void drop_filter(Minimiser *minimiser) {
    executor_stop(minimiser->filter);
    minimiser->filter = NULL;
}

static unsigned timeout_ms(const Minimiser *minimiser, unsigned least) {
    return (unsigned)MAX(minimiser->run_nanos * TIMEOUT_FACTOR / NANOS_PER_MILLI, least);
}

static bool needs_timing(const Minimiser *minimiser, unsigned done) {
    return !done || (done < TIMINGS && minimiser->run_nanos < SLOW_NANOS);
}

static bool start_filter(Minimiser *minimiser, Error *error) {
    ExecutorOptions options = minimiser->binary.executor;
    options.max_input = MIRAGE_MAX_INPUT;
    minimiser->filter = executor_start(&options, error);
    Bytes input = buffer_bytes(&minimiser->proven);
    for (unsigned i = 0; minimiser->filter && needs_timing(minimiser, i); i++) {
        const Run *run = run_filter(minimiser, &input, 1, error);
        if (!run)
            return false;
        if (run->status != RUN_CRASH) {
            drop_filter(minimiser);
            return true;
        }
        *map_at(&minimiser->places, run->signature) = PLACE_OF_THE_BUG;
        minimiser->run_nanos = MIN(minimiser->run_nanos, run->nanos + TURN_NANOS);
    }
    if (minimiser->filter)
        executor_set_timeout(minimiser->filter, timeout_ms(minimiser, LEAST_FILTER_TIMEOUT_MS));
    return minimiser->filter != NULL;
}

/* Learns how long a crash takes, and whether an executor can show it. */
static bool prepare_for_crash(Minimiser *minimiser, Error *error) {
    if (!bug_is_flaky(&minimiser->bug) && !sequence_length(&minimiser->earlier) &&
        !kind_is(minimiser->bug.kind, KIND_IS_LEAK) && !start_filter(minimiser, error))
        return false;
    if (minimiser->filter)
        return true;
    for (unsigned i = 0; needs_timing(minimiser, i); i++) {
        bool shown;
        if (!examine(minimiser, buffer_bytes(&minimiser->proven), &shown, error))
            return false;
        minimiser->run_nanos = MIN(minimiser->run_nanos, minimiser->last_nanos);
        if (!shown)
            minimiser->attempts = MAX_ATTEMPTS;
    }
    diagnoser_set_timeout(minimiser->diagnoser, timeout_ms(minimiser, LEAST_FRESH_TIMEOUT_MS));
    return true;
}

static void start_shrinking(Minimiser *minimiser) {
    part_shrink_free(minimiser->shrinker);
    minimiser->shrinker =
        part_shrink_new(buffer_bytes(&minimiser->proven), minimiser->binary.executor.form,
                        is_limited(minimiser) ? 0 : PATIENCE_NANOS);
}

Minimiser *minimiser_start(const Binary *binary, Symboliser *symboliser, const Bug *bug,
                           const Sequence *earlier, Bytes input, Error *error) {
    Minimiser *minimiser = memory_new(1, sizeof *minimiser);
    *minimiser = (Minimiser){.binary = *binary,
                             .symboliser = symboliser,
                             .bug = *bug,
                             .attempts = 1,
                             .hurried = true,
                             .run_nanos = UINT64_MAX};
    if (bug_is_flaky(bug))
        minimiser->attempts = MIN(2 * bug->tries / MAX(bug->reproduced, 1), MAX_ATTEMPTS);
    sequence_assign(&minimiser->earlier, earlier);
    buffer_assign(&minimiser->proven, input);
    start_shrinking(minimiser);
    if (open_diagnoser(minimiser, is_limited(minimiser), error) &&
        (is_limited(minimiser) || prepare_for_crash(minimiser, error)))
        return minimiser;
    minimiser_stop(minimiser);
    return NULL;
}

void minimiser_require(Minimiser *minimiser, MinimiserCondition *condition, void *context) {
    minimiser->condition = condition;
    minimiser->condition_context = context;
}

void minimiser_stop(Minimiser *minimiser) {
    if (!minimiser)
        return;
    drop_filter(minimiser);
    diagnoser_close(minimiser->diagnoser);
    diagnosed_free(&minimiser->diagnosed);
    diagnosed_free(&minimiser->proof);
    map_free(&minimiser->places);
    part_shrink_free(minimiser->shrinker);
    sequence_free(&minimiser->earlier);
    buffer_free(&minimiser->proven);
    free(minimiser);
}

/* For the input that was last examined. */
static void prove(Minimiser *minimiser, Bytes input) {
    buffer_assign(&minimiser->proven, input);
    diagnosed_free(&minimiser->proof);
    minimiser->proof = minimiser->diagnosed;
    minimiser->diagnosed = (DiagnosedRun){0};
}

/* `run` is the filter's, if there is one. */
static bool test_candidate(Minimiser *minimiser, Bytes candidate, const Run *run, bool *shown,
                           Error *error) {
    uint32_t *place = NULL;
    if (run) {
        minimiser->last_nanos = run->nanos + TURN_NANOS;
        minimiser->timed_out = run->status == RUN_TIMEOUT;
        bool quick = run->status < RUN_CRASH && run->nanos < TURN_NANOS;
        minimiser->quick_passes = quick ? minimiser->quick_passes + 1 : 0;
        place = run->status == RUN_CRASH ? map_at(&minimiser->places, run->signature) : NULL;
        *shown = place && *place == PLACE_OF_THE_BUG;
        if (!place || *place == PLACE_OF_ANOTHER || (*shown && minimiser->hurried))
            return true;
    }
    if (!examine(minimiser, candidate, shown, error))
        return false;
    if (place && *place == PLACE_UNKNOWN)
        *place = diagnosed_find(&minimiser->diagnosed, &minimiser->bug) ? PLACE_OF_THE_BUG
                                                                        : PLACE_OF_ANOTHER;
    if (*shown && !(minimiser->hurried && is_limited(minimiser)))
        prove(minimiser, candidate);
    return true;
}

static bool is_proven(const Minimiser *minimiser) {
    return bytes_equal(part_shrink_best(minimiser->shrinker), buffer_bytes(&minimiser->proven));
}

bool minimiser_settle(Minimiser *minimiser, Error *error) {
    if (is_proven(minimiser))
        return true;
    bool shown;
    if ((is_limited(minimiser) && !open_diagnoser(minimiser, false, error)) ||
        !examine(minimiser, part_shrink_best(minimiser->shrinker), &shown, error))
        return false;
    minimiser->hurried = false;
    if (shown)
        prove(minimiser, part_shrink_best(minimiser->shrinker));
    return true;
}

static bool conclude(Minimiser *minimiser, Error *error) {
    if (!minimiser_settle(minimiser, error))
        return false;
    minimiser->done = is_proven(minimiser);
    if (!minimiser->done)
        start_shrinking(minimiser);
    return true;
}

bool minimiser_step(Minimiser *minimiser, uint64_t most, Error *error) {
    uint64_t more = MIN(minimiser->quick_passes / PASSES_PER_CANDIDATE,
                        BATCH_BYTES / (minimiser_size(minimiser) + 1));
    Bytes candidates[SHRINK_MAX_OPEN];
    size_t count = part_shrink_next(minimiser->shrinker, candidates, MIN(1 + more, most));
    if (!count)
        return conclude(minimiser, error);
    const Run *runs = minimiser->filter ? run_filter(minimiser, candidates, count, error) : NULL;
    if (minimiser->filter && !runs)
        return false;
    bool shown = false;
    for (size_t i = 0; i < count && !shown; i++) {
        if (!test_candidate(minimiser, candidates[i], runs ? &runs[i] : NULL, &shown, error))
            return false;
        minimiser->runs++;
        /* A run that took longer than the bug's own most likely had to wait for the processor. */
        uint64_t cost = minimiser->last_nanos;
        if (shown)
            part_shrink_accept(minimiser->shrinker);
        else
            part_shrink_refuse(minimiser->shrinker,
                               minimiser->timed_out ? cost : MIN(cost, minimiser->run_nanos));
    }
    return true;
}

bool minimiser_is_done(const Minimiser *minimiser) {
    return minimiser->done;
}

bool minimiser_has_removed_parts(const Minimiser *minimiser) {
    return part_shrink_has_removed(minimiser->shrinker);
}

Bytes minimiser_result(const Minimiser *minimiser) {
    return buffer_bytes(&minimiser->proven);
}

const Sequence *minimiser_earlier(const Minimiser *minimiser) {
    return &minimiser->earlier;
}

DiagnosedRun minimiser_take_proof(Minimiser *minimiser) {
    DiagnosedRun proof = minimiser->proof;
    minimiser->proof = (DiagnosedRun){0};
    return proof;
}

size_t minimiser_size(const Minimiser *minimiser) {
    return part_shrink_best(minimiser->shrinker).size;
}

uint64_t minimiser_runs(const Minimiser *minimiser) {
    return minimiser->runs;
}
