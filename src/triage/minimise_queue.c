#include "triage/minimise_queue.h"

#include "base/budget.h"
#include "base/clock.h"
#include "baseline/trial.h"
#include "minimise/minimiser.h"
#include "store/bugs/bug_folder.h"

#include <pthread.h>

/* What minimising may cost: a sum to start with, and thousandths of all the work done. */
#define START_NANOS (200 * NANOS_PER_MILLI)
#define OPTIONS_SHARE 50U
#define QUICK_SHARE 100U
#define SLOW_SHARE 50U
#define STEP_NANOS (20 * NANOS_PER_MILLI)
/* What the slow bugs get at a campaign's end, in hangs. Some would take minutes, at every end. */
#define LAST_HANGS 3U
/* With a short timeout, starting the target would take all of that. */
#define LEAST_LAST_NANOS (2 * NANOS_PER_SECOND)
/* A target whose runs overshoot the end by this much would need seconds to prove what was gained.
 */
#define LATE_NANOS (500 * NANOS_PER_MILLI)

/* Bugs that a limit stops have a job of their own, since one may occupy it for minutes. So does the
 * removal of options, which takes few runs and must not wait for the files of other bugs. */
typedef struct MinimiseJob {
    MinimiseWork work;
    Budget budget;
    Minimiser *minimiser; /* NULL between bugs */
    Bug bug;
    const TriageContext *context;
    BaseTrial base; /* open for a bug on whose input the base passes */
} MinimiseJob;

struct MinimiseQueue {
    const TriageContext *context;
    pthread_mutex_t lock; /* for the jobs */
    MinimiseJob options, quick, slow;
};

MinimiseQueue *minimise_queue_new(const TriageContext *context) {
    MinimiseQueue *queue = memory_new(1, sizeof *queue);
    *queue = (MinimiseQueue){.context = context,
                             .options = {MINIMISE_OPTIONS, .budget = {START_NANOS, OPTIONS_SHARE}},
                             .quick = {MINIMISE_QUICK, .budget = {START_NANOS, QUICK_SHARE}},
                             .slow = {MINIMISE_SLOW, .budget = {0, SLOW_SHARE}}};
    pthread_mutex_init(&queue->lock, NULL);
    return queue;
}

static void stop_job(MinimiseJob *job) {
    minimiser_stop(job->minimiser);
    job->minimiser = NULL;
    base_trial_close(&job->base);
}

void minimise_queue_free(MinimiseQueue *queue) {
    if (!queue)
        return;
    stop_job(&queue->options);
    stop_job(&queue->quick);
    stop_job(&queue->slow);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static const Binary *binary_of(const MinimiseQueue *queue, const Bug *bug) {
    return bug->checked ? queue->context->check : queue->context->target;
}

static bool base_passes(void *own_job, const Sequence *earlier, Bytes input,
                        const DiagnosedRun *diagnosed, const ObservedBug *observed, bool *passes,
                        Error *error) {
    MinimiseJob *job = own_job;
    const TriageContext *context = job->context;
    if (!base_trial_run(&job->base, earlier, input, error))
        return false;
    FailureList own = {0};
    failures_of(&own, diagnosed, job->bug.checked ? context->check : context->target,
                context->symboliser);
    *passes =
        base_trial_compare(&job->base, &own, (size_t)(observed - diagnosed->observed_bugs.items)) ==
        BASE_PASSES;
    failures_free(&own);
    return true;
}

/* Without this, the result might be of an old bug in the same place, and would be thrown away. */
static void keep_new(const MinimiseQueue *queue, MinimiseJob *job, Bytes report) {
    const Baseline *baseline = queue->context->baseline;
    const Bug *bug = &job->bug;
    job->context = queue->context;
    if (bug->base == BASE_PASSES && job->work != MINIMISE_SLOW &&
        base_trial_open(&job->base, baseline, baseline_choose(baseline, bug, report),
                        binary_of(queue, bug), kind_is(bug->kind, KIND_IS_LEAK), &(Error){0}))
        minimiser_require(job->minimiser, base_passes, job);
}

/* Passes over a bug that cannot be started on: its input was removed, or the target is being
 * rebuilt. The next campaign tries again. */
static bool start_job(const MinimiseQueue *queue, MinimiseJob *job) {
    Bug *bug = &job->bug;
    while (!job->minimiser && known_bugs_next_to_minimise(
                                  queue->context->bugs, job->work,
                                  target_hash_arguments(queue->context->target->target), bug)) {
        BugDetails details = {0};
        Error ignored;
        if (bug_folder_load_details(queue->context->store, bug->id, &details, &ignored))
            job->minimiser =
                minimiser_start(binary_of(queue, bug), queue->context->symboliser, bug,
                                &details.earlier, buffer_bytes(&details.input), &ignored);
        if (job->minimiser)
            keep_new(queue, job, buffer_bytes(&details.report));
        bug_details_free(&details);
    }
    return job->minimiser != NULL;
}

static bool save_result(const MinimiseQueue *queue, MinimiseJob *job, Error *error) {
    Minimiser *minimiser = job->minimiser;
    const Bug *bug = &job->bug;
    bool done = minimiser_is_done(minimiser);
    Confirmation confirmation = {.binary = binary_of(queue, bug),
                                 .symboliser = queue->context->symboliser,
                                 .earlier = minimiser_earlier(minimiser),
                                 .input = minimiser_result(minimiser),
                                 .tries = 1,
                                 .diagnosed = minimiser_take_proof(minimiser)};
    const ObservedBug *observed = diagnosed_find(&confirmation.diagnosed, bug);
    SaveReason early = job->work == MINIMISE_OPTIONS ? SAVE_FOR_OPTIONS : SAVE_FOR_PROGRESS;
    SaveRequest request = {done ? SAVE_FOR_MINIMISED : early, bug->checked, bug->id};
    Verdict verdict = VERDICT_UNCONFIRMED;
    bool ok = (!observed || known_bugs_save(queue->context->bugs, &confirmation, observed, request,
                                            &verdict, error)) &&
              (!done || known_bugs_mark_minimised(queue->context->bugs, bug, error));
    confirmation_close(&confirmation);
    stop_job(job);
    return ok;
}

static bool work(const MinimiseQueue *queue, MinimiseJob *job, uint64_t deadline, Error *error) {
    while (clock_nanos() < deadline && start_job(queue, job)) {
        Error ignored;
        bool ok = minimiser_step(job->minimiser, UINT64_MAX, &ignored);
        bool ends_early =
            job->work == MINIMISE_OPTIONS && minimiser_has_removed_parts(job->minimiser);
        if (!ok || (ends_early && !minimiser_settle(job->minimiser, &ignored)))
            stop_job(job);
        else if ((ends_early || minimiser_is_done(job->minimiser)) &&
                 !save_result(queue, job, error))
            return false;
    }
    return true;
}

static uint64_t hang_nanos(const MinimiseQueue *queue) {
    return queue->context->target->executor.timeout_ms * NANOS_PER_MILLI;
}

static bool work_within(const MinimiseQueue *queue, MinimiseJob *job, uint64_t worked,
                        Error *error) {
    /* Proving a hang takes its whole time at once, which must have been saved up. */
    uint64_t started = clock_nanos(), reserve = job->work == MINIMISE_SLOW ? hang_nanos(queue) : 0;
    if (budget_left(job->budget, worked) <= (int64_t)reserve || !start_job(queue, job))
        return true;
    bool ok = work(queue, job, started + STEP_NANOS, error);
    budget_spend(&job->budget, clock_nanos() - started);
    return ok;
}

bool minimise_queue_work(MinimiseQueue *queue, uint64_t worked, Error *error) {
    if (pthread_mutex_trylock(&queue->lock) != 0)
        return true;
    bool ok = work_within(queue, &queue->options, worked, error) &&
              work_within(queue, &queue->quick, worked, error) &&
              work_within(queue, &queue->slow, worked, error);
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

static bool finish_job(const MinimiseQueue *queue, MinimiseJob *job, uint64_t until,
                       uint64_t deadline, Error *error) {
    uint64_t late = MAX(clock_nanos(), deadline) + LATE_NANOS;
    bool ok = work(queue, job, MIN(until, deadline), error);
    bool has_time = job->work != MINIMISE_SLOW || clock_nanos() + hang_nanos(queue) < deadline;
    Error ignored;
    bool is_late = job->work != MINIMISE_SLOW && clock_nanos() > late;
    if (ok && job->minimiser && !is_late &&
        (!has_time || minimiser_settle(job->minimiser, &ignored)))
        ok = save_result(queue, job, error);
    stop_job(job);
    return ok;
}

bool minimise_queue_finish(MinimiseQueue *queue, uint64_t deadline, Error *error) {
    uint64_t for_slow = MAX(LAST_HANGS * hang_nanos(queue), LEAST_LAST_NANOS);
    pthread_mutex_lock(&queue->lock);
    bool ok = finish_job(queue, &queue->options, deadline, deadline, error) &&
              finish_job(queue, &queue->quick, deadline, deadline, error) &&
              finish_job(queue, &queue->slow, clock_nanos() + for_slow, deadline, error);
    pthread_mutex_unlock(&queue->lock);
    return ok;
}
