#include "triage/triage.h"

#include "base/clock.h"
#include "base/hash.h"
#include "baseline/limits.h"
#include "store/options/stored_input.h"
#include "store/pending.h"
#include "triage/minimise_queue.h"
#include "triage/recheck.h"

#include <pthread.h>
#include <stdatomic.h>

/* After these, nothing more is begun. */
#define FINISH_NANOS (300 * NANOS_PER_MILLI)
#define OVERTIME_NANOS (3 * NANOS_PER_SECOND)
#define LAST_FINDINGS_NANOS (20 * NANOS_PER_SECOND)
#define LAST_MINIMISING_NANOS (30 * NANOS_PER_SECOND)
/* A target that does not start may be in the middle of a rebuild. */
#define RETRY_NANOS NANOS_PER_SECOND
/* Confirming a timeout stops a worker for up to seconds, and the first ones are its best. So for
 * this long, timeouts wait for a pause between new entries. */
#define BEST_NANOS (30 * NANOS_PER_SECOND)
#define PAUSE_NANOS (500 * NANOS_PER_MILLI)
#define MAX_SLOW_INPUTS 64U

typedef struct SlowInput {
    Buffer input;
    uint64_t nanos;
} SlowInput;

typedef enum ConfirmEffort {
    CONFIRM_BRIEF, /* a user is waiting */
    CONFIRM_USUAL,
    CONFIRM_FULL /* a timeout gets the time of a hang at once */
} ConfirmEffort;

struct Triage {
    TriageOptions options;
    TriageContext context;
    DeniedInput denied, undecided, unreal;
    MinimiseQueue *minimiser;
    uint64_t started;
    size_t old_count; /* the first bugs, which the store had */
    atomic_size_t rechecked, slow_count;
    atomic_bool interrupted, wants_history;
    _Atomic uint64_t retry_time, hold_end;

    pthread_mutex_t lock; /* held briefly, for these three */
    PendingFindings *pending;
    SlowInput slow[MAX_SLOW_INPUTS];
    TriageCounts counts;
};

/* One that cannot be read, or has no room now, stays for another start. */
static bool load_pending(Triage *triage, Error *error) {
    PathList paths = {0};
    Buffer input = {0};
    bool ok = pending_list(triage->context.store, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (!stored_input_read(path, triage->context.target->executor.form, MIRAGE_MAX_INPUT,
                               &input, &(Error){0}) ||
            input.size > MIRAGE_MAX_INPUT)
            continue;
        Run run = {.input = buffer_bytes(&input),
                   .status = pending_is_timeout(path) ? RUN_TIMEOUT : RUN_CRASH,
                   .signature = i};
        Finding *finding = pending_findings_add(
            triage->pending, (FailedRun){.run = &run, .reporter = BY_EARLIER_START});
        if (finding)
            finding->path = memory_format("%s", path);
    }
    buffer_free(&input);
    path_list_free(&paths);
    return ok;
}

Triage *triage_start(const TriageOptions *options, Store *store, Error *error) {
    KnownBugs *bugs = known_bugs_open(store, options->ignored, options->baseline, error);
    if (!bugs)
        return NULL;
    Triage *triage = memory_new(1, sizeof *triage);
    triage->options = *options;
    Binary *target = &triage->options.target, *check = &triage->options.check;
    target->executor.stop = check->executor.stop = &triage->interrupted;
    triage->context = (TriageContext){bugs,
                                      store,
                                      symboliser_new(),
                                      target,
                                      check,
                                      &triage->denied,
                                      &triage->undecided,
                                      &triage->unreal,
                                      options->baseline,
                                      &triage->options.good_files};
    triage->minimiser = minimise_queue_new(&triage->context);
    triage->started = clock_nanos();
    triage->old_count = known_bugs_count(bugs);
    triage->pending = pending_findings_new(target->executor.timeout_ms);
    if (options->baseline)
        pending_findings_favour_proposals(triage->pending);
    pthread_mutex_init(&triage->lock, NULL);
    if (load_pending(triage, error))
        return triage;
    triage_free(triage);
    return NULL;
}

void triage_free(Triage *triage) {
    if (!triage)
        return;
    for (size_t i = 0; i < triage->slow_count; i++)
        buffer_free(&triage->slow[i].input);
    buffer_free(&triage->denied.input);
    buffer_free(&triage->undecided.input);
    buffer_free(&triage->unreal.input);
    pthread_mutex_destroy(&triage->lock);
    pending_findings_free(triage->pending);
    minimise_queue_free(triage->minimiser);
    known_bugs_close(triage->context.bugs);
    symboliser_free(triage->context.symboliser);
    free(triage);
}

/* The worker will run it once more, which is paid for here. Returns that time. */
static uint64_t hand_back(Triage *triage, const Finding *finding, uint64_t nanos) {
    if (!nanos || finding->reporter & BY_FRESH || triage->slow_count == MAX_SLOW_INPUTS)
        return 0;
    SlowInput *slow = &triage->slow[triage->slow_count];
    *slow = (SlowInput){.nanos = nanos};
    buffer_assign(&slow->input, buffer_bytes(&finding->input));
    triage->slow_count++;
    return nanos;
}

bool triage_take_slow(Triage *triage, Buffer *input, uint64_t *nanos) {
    if (!triage->slow_count)
        return false;
    pthread_mutex_lock(&triage->lock);
    bool any = triage->slow_count;
    if (any) {
        SlowInput slow = triage->slow[--triage->slow_count];
        buffer_free(input);
        *input = slow.input;
        *nanos = slow.nanos;
    }
    pthread_mutex_unlock(&triage->lock);
    return any;
}

Tolerated triage_tolerated(Triage *triage) {
    return known_bugs_tolerated(triage->context.bugs);
}

const Buffer *triage_denied_input(const Triage *triage) {
    return triage->denied.ready ? &triage->denied.input : NULL;
}

static void advise_on(const DeniedInput *denied, Error *advice) {
    if (denied->ready)
        error_set(advice, "%s. That input waits in pending/", denied->advice.message);
}

void triage_advise(const Triage *triage, Error *advice, Error *warning) {
    advise_on(&triage->undecided, advice);
    advise_on(&triage->unreal, warning);
}

bool triage_wants_history(const Triage *triage) {
    return triage->wants_history;
}

/* A finding that cannot be run now waits. Only its last chance, the brief one, makes that an error.
 */
static bool confirm(Triage *triage, Finding *finding, ConfirmEffort effort, Error *error) {
    bool brief = effort == CONFIRM_BRIEF;
    uint64_t started = clock_nanos();
    unsigned patience_ms = effort == CONFIRM_FULL
                               ? triage->context.target->executor.timeout_ms
                               : pending_findings_patience(triage->pending, finding);
    Error trouble = {0};
    VerdictResult result = verdict_reach(&triage->context, finding, patience_ms, brief, &trouble);
    uint64_t nanos = clock_nanos() - started;
    bool failed = result.state >= VERDICT_STATUS_NOT_RUN;
    bool later =
        failed && (triage->interrupted || (result.state == VERDICT_STATUS_NOT_RUN && !brief));
    pthread_mutex_lock(&triage->lock);
    if (failed) {
        pending_findings_postpone(triage->pending, finding, 0, finding->lasted_ms);
        triage->retry_time = clock_nanos() + RETRY_NANOS;
    } else if (result.state == VERDICT_STATUS_STILL_RUNNING) {
        pending_findings_postpone(triage->pending, finding, nanos, patience_ms);
    } else {
        bool unconfirmed = result.verdict == VERDICT_UNCONFIRMED && finding->status == RUN_CRASH &&
                           !(finding->reporter & (BY_PEER | BY_EARLIER_START));
        triage->counts.unconfirmed += unconfirmed;
        if (unconfirmed)
            triage->wants_history = true;
        if (brief && result.verdict == VERDICT_UNCONFIRMED) {
            free(finding->path); /* the file stays, for a proper try */
            finding->path = NULL;
        }
        nanos += hand_back(triage, finding, result.slow_nanos);
        pending_findings_close(triage->pending, finding, result.verdict, nanos);
    }
    pthread_mutex_unlock(&triage->lock);
    return !failed || later || error_set(error, "%s", trouble.message);
}

bool triage_needs_recheck(const Triage *triage) {
    return triage->rechecked < triage->old_count;
}

/* What an interruption cuts short is left for the next campaign. */
static bool unless_interrupted(const Triage *triage, bool ok, const Error *trouble, Error *error) {
    return ok || triage->interrupted || error_set(error, "%s", trouble->message);
}

bool triage_recheck(Triage *triage, Error *error) {
    Error trouble = {0};
    bool ok = recheck_bug(&triage->context, triage->rechecked, &trouble);
    triage->rechecked++;
    return unless_interrupted(triage, ok, &trouble, error);
}

/* A finding must not be taken for a repeat of a bug that then proves to be gone. */
static bool is_ready(const Triage *triage) {
    return !triage_needs_recheck(triage) && !triage->interrupted &&
           clock_nanos() >= triage->retry_time;
}

static uint64_t time_worked(const Triage *triage) {
    return (clock_nanos() - triage->started) * triage->options.workers;
}

void triage_note_entry(Triage *triage) {
    triage->hold_end = MIN(clock_nanos() + PAUSE_NANOS, triage->started + BEST_NANOS);
}

static bool confirm_next(Triage *triage, Error *error) {
    Finding finding;
    pthread_mutex_lock(&triage->lock);
    pending_findings_hold_timeouts(triage->pending, clock_nanos() < triage->hold_end);
    bool due =
        is_ready(triage) && pending_findings_next(triage->pending, time_worked(triage), &finding);
    pthread_mutex_unlock(&triage->lock);
    return !due || confirm(triage, &finding, CONFIRM_USUAL, error);
}

bool triage_catch_up(Triage *triage, Error *error) {
    if (!confirm_next(triage, error))
        return false;
    Error trouble;
    return !is_ready(triage) ||
           unless_interrupted(triage,
                              minimise_queue_work(triage->minimiser, time_worked(triage), &trouble),
                              &trouble, error);
}

/* Confirming takes a while, in which a kill would lose the first finding in a place. */
bool triage_submit(Triage *triage, FailedRun failed_run, Error *error) {
    pthread_mutex_lock(&triage->lock);
    triage->counts.findings++;
    Finding *finding = pending_findings_add(triage->pending, failed_run);
    bool ok = true;
    if (finding && finding->first) {
        finding->path = pending_save(triage->context.store, finding->status == RUN_TIMEOUT,
                                     buffer_bytes(&finding->input), error);
        ok = finding->path != NULL;
    }
    pthread_mutex_unlock(&triage->lock);
    return ok && (!finding || confirm_next(triage, error));
}

void triage_add_early(Triage *triage, const EarlyFailure *failure) {
    Bytes input = buffer_bytes(&failure->input);
    Run run = {.input = input, .status = failure->run.status, .signature = hash_bytes(input)};
    pthread_mutex_lock(&triage->lock);
    pending_findings_add(triage->pending, (FailedRun){&run, BY_FRESH, .fresh = &failure->run});
    pthread_mutex_unlock(&triage->lock);
}

bool triage_propose(Triage *triage, Bytes input) {
    Run run = {.input = input, .status = RUN_CRASH, .signature = hash_bytes(input)};
    pthread_mutex_lock(&triage->lock);
    bool room = pending_findings_has_room(triage->pending);
    if (room && input.size <= MIRAGE_MAX_INPUT)
        pending_findings_add(triage->pending, (FailedRun){.run = &run, .reporter = BY_PEER});
    pthread_mutex_unlock(&triage->lock);
    return room;
}

bool triage_note_base_failure(Triage *triage, Bytes input, Error *error) {
    return verdict_save_fixed(&triage->context, input, error);
}

static bool take_last(Triage *triage, unsigned wanted, Finding *finding) {
    pthread_mutex_lock(&triage->lock);
    bool any = pending_findings_next_last(triage->pending, wanted, finding);
    pthread_mutex_unlock(&triage->lock);
    return any;
}

static bool confirm_for(Triage *triage, uint64_t nanos, unsigned wanted, Error *error) {
    Finding finding;
    for (uint64_t started = clock_nanos(); clock_nanos() - started < nanos && is_ready(triage) &&
                                           take_last(triage, wanted, &finding);)
        if (!confirm(triage, &finding, CONFIRM_USUAL, error))
            return false;
    return true;
}

#define WANT_FIRSTS (WANT_CRASHES | WANT_TIMEOUTS | WANT_MEMORY)

bool triage_confirm_seeds_within(Triage *triage, uint64_t nanos, Error *error) {
    return confirm_for(triage, MIN(nanos, LAST_FINDINGS_NANOS), WANT_FIRSTS | WANT_SMALLER_CRASHES,
                       error);
}

/* Its file stays, for the next start. */
static void leave_unconfirmed(Triage *triage, Finding *finding) {
    free(finding->path);
    finding->path = NULL;
    pthread_mutex_lock(&triage->lock);
    pending_findings_close(triage->pending, finding, VERDICT_UNCONFIRMED, 0);
    pthread_mutex_unlock(&triage->lock);
}

/* An old hang has many stacks, and each would take its whole time. */
static bool seems_old(const TriageContext *context, const Finding *finding) {
    return finding->status != RUN_CRASH && known_bugs_has_old_at_limit(context->bugs) &&
           base_limits_is_slow_too(context->baseline, context->target,
                                   buffer_bytes(&finding->input), finding->lasted_ms);
}

/* A campaign is no success while a finding that could be its first bug waits. */
static bool confirm_until_one_fails(Triage *triage, unsigned wanted, Error *error) {
    const TriageContext *context = &triage->context;
    Finding finding;
    while (!known_bugs_any_fails(context->bugs) && triage_needs_recheck(triage) &&
           !triage->interrupted)
        if (!triage_recheck(triage, error))
            return false;
    while (!known_bugs_any_fails(context->bugs) && is_ready(triage) &&
           take_last(triage, wanted, &finding))
        if (seems_old(context, &finding))
            leave_unconfirmed(triage, &finding);
        else if (!confirm(triage, &finding, CONFIRM_FULL, error))
            return false;
    return true;
}

bool triage_wind_up(Triage *triage, bool time_is_up, Error *error) {
    uint64_t started = clock_nanos();
    unsigned wanted = WANT_FIRSTS;
    bool hangs_are_long =
        triage->context.target->executor.timeout_ms * NANOS_PER_MILLI > OVERTIME_NANOS;
    if (known_bugs_ignores(triage->context.bugs, kind_of_event(EVENT_TIMEOUT)->name) ||
        (time_is_up && hangs_are_long && known_bugs_any_fails(triage->context.bugs)))
        wanted &= ~(unsigned)WANT_TIMEOUTS;
    if (!confirm_for(triage, time_is_up ? OVERTIME_NANOS : LAST_FINDINGS_NANOS,
                     wanted | WANT_SMALLER_CRASHES, error) ||
        !confirm_until_one_fails(
            triage, wanted & WANT_TIMEOUTS ? wanted | WANT_LATER_TIMEOUTS : wanted, error))
        return false;
    uint64_t deadline =
        time_is_up ? started + OVERTIME_NANOS : clock_nanos() + LAST_MINIMISING_NANOS;
    Error trouble;
    return !is_ready(triage) ||
           unless_interrupted(triage, minimise_queue_finish(triage->minimiser, deadline, &trouble),
                              &trouble, error);
}

void triage_interrupt(Triage *triage) {
    triage->interrupted = true;
}

/* The next start tries it, and may have been given what it needs. */
static bool keep_denied(Triage *triage, const DeniedInput *denied, Error *error) {
    char *path = denied->ready ? pending_save(triage->context.store, false,
                                              buffer_bytes(&denied->input), error)
                               : NULL;
    bool ok = path || !denied->ready;
    free(path);
    return ok;
}

/* What there is no time to run again is saved as it was seen, unless the campaign fails anyway. */
bool triage_finish(Triage *triage, Error *error) {
    triage->interrupted = false;
    if (!keep_denied(triage, &triage->unreal, error))
        return false;
    /* There is no time to tell the other crashes from those that containment causes. */
    if (triage->denied.ready || triage->undecided.ready)
        return keep_denied(triage, &triage->denied, error) &&
               keep_denied(triage, &triage->undecided, error);
    /* A hang that is saved without a stack could not be told from a known one. */
    unsigned wanted = WANT_CRASHES | (known_bugs_has_hang(triage->context.bugs) ? 0 : WANT_HANGS);
    Finding finding;
    for (uint64_t started = clock_nanos();
         clock_nanos() - started < FINISH_NANOS && take_last(triage, WANT_CRASHES, &finding);)
        if (!confirm(triage, &finding, CONFIRM_BRIEF, error))
            return false;
    bool ok = true;
    while (ok && !known_bugs_any_fails(triage->context.bugs) &&
           take_last(triage, wanted, &finding)) {
        ok = verdict_save_unconfirmed(&triage->context, &finding, error);
        leave_unconfirmed(triage, &finding);
    }
    return ok;
}

bool triage_has_confirmed(const Triage *triage) {
    return known_bugs_has_confirmed(triage->context.bugs);
}

TriageCounts triage_counts(Triage *triage) {
    pthread_mutex_lock(&triage->lock);
    TriageCounts counts = triage->counts;
    counts.pending = pending_findings_count(triage->pending);
    pthread_mutex_unlock(&triage->lock);
    return counts;
}

void triage_list(Triage *triage, BugList *bugs) {
    known_bugs_list(triage->context.bugs, bugs);
}

const TriageOptions *triage_options(const Triage *triage) {
    return &triage->options;
}

Symboliser *triage_symboliser(const Triage *triage) {
    return triage->context.symboliser;
}

void triage_count_checks(Triage *triage, size_t runs) {
    pthread_mutex_lock(&triage->lock);
    triage->counts.check_runs += runs;
    pthread_mutex_unlock(&triage->lock);
}
