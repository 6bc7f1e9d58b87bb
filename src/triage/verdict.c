#include "triage/verdict.h"

#include "base/clock.h"
#include "minimise/growth.h"
#include "replay/containment_check.h"

/* A hang by a shorter limit than this must show twice, since a busy machine can feign one. */
#define SURE_HANG_MS 1000U
/* A timeout that is this much quicker by itself may have depended on earlier runs. */
#define QUICKER_FACTOR 4U
#define NULL_PAGE_SIZE 4096U

static Confirmation confirmation_of(const Judge *judge, const Finding *finding, bool checked) {
    return (Confirmation){.binary = checked ? judge->check : judge->target,
                          .symboliser = judge->symboliser,
                          .earlier = finding->reporter & BY_FRESH ? &finding->earlier : NULL,
                          .input = buffer_bytes(&finding->input)};
}

/* A call that fails unexpectedly makes a program give up, or use a null pointer. */
static bool could_follow_denial(const Diagnosed *diagnosed) {
    const Bug *bug = &diagnosed->symptoms.items[0].diagnosis.bug;
    return kind_is(bug->kind, KIND_IS_DELIBERATE) ||
           (kind_is(bug->kind, KIND_MAY_BE_NULL_POINTER) &&
            diagnosed->run.address < NULL_PAGE_SIZE);
}

static bool is_by_containment(const Judge *judge, const Confirmation *confirmation) {
    const Diagnosed *last = &confirmation->diagnosed;
    if (last->run.status != RUN_CRASH || confirmation->brief ||
        sequence_runs(confirmation->earlier) || !diagnosed_has_failure(last) ||
        known_bugs_can_reproduce(judge->bugs, &last->symptoms.items[0].diagnosis))
        return false;
    Error advice = {0};
    CrashCause cause = containment_check_explain_crash(&confirmation->binary->executor,
                                                       confirmation->input, &advice);
    if (cause == CRASH_BY_TARGET || (cause == CRASH_AFTER_DENIAL && !could_follow_denial(last)))
        return false;
    DeniedInput *denied = cause == CRASH_BY_CONTAINMENT ? judge->denied : judge->undecided;
    if (!atomic_exchange(&denied->claimed, true)) {
        buffer_assign(&denied->input, confirmation->input);
        denied->advice = advice;
        denied->ready = true;
    }
    return true;
}

/* A sanitizer costs time and memory, so the build of --check has no say about the limits. */
bool verdict_file_all(const Judge *judge, Confirmation *confirmation, bool checked,
                      const Symptom *passed, Verdict *verdict, Error *error) {
    Filing filing = {OCCASION_FINDING, checked, NULL};
    if (is_by_containment(judge, confirmation)) {
        *verdict = VERDICT_KNOWN_BUG;
        return true;
    }
    for (size_t i = 0; i < confirmation->diagnosed.symptoms.count; i++) {
        const Symptom *symptom = &confirmation->diagnosed.symptoms.items[i];
        if (symptom != passed &&
            !(checked && kind_is(symptom->diagnosis.bug.kind, KIND_IS_LIMIT)) &&
            !known_bugs_file(judge->bugs, confirmation, symptom, filing, verdict, error))
            return false;
    }
    return true;
}

static void diagnose_seen(const Judge *judge, const FreshRun *seen, Diagnosed *diagnosed) {
    diagnosed_free(diagnosed);
    fresh_copy(&diagnosed->run, seen);
    diagnosed_complete(diagnosed, judge->symboliser);
}

static bool file_seen(const Judge *judge, Confirmation *confirmation, const FreshRun *seen,
                      Error *error) {
    Filing filing = {OCCASION_UNCONFIRMED, confirmation->binary == judge->check, NULL};
    Verdict verdict = VERDICT_UNCONFIRMED;
    diagnose_seen(judge, seen, &confirmation->diagnosed);
    if (confirmation->diagnoser && !confirmation->brief && seen->status == RUN_CRASH)
        diagnoser_explain(confirmation->diagnoser, confirmation->input, &confirmation->diagnosed);
    return known_bugs_file(judge->bugs, confirmation, &confirmation->diagnosed.symptoms.items[0],
                           filing, &verdict, error);
}

static bool has_own_crash(const Finding *finding) {
    return finding->seen && finding->seen->status == RUN_CRASH && fresh_is_own_doing(finding->seen);
}

bool verdict_file_unconfirmed(const Judge *judge, const Finding *finding, Error *error) {
    Confirmation confirmation = confirmation_of(judge, finding, finding->reporter & BY_CHECK);
    const FreshRun hang = {.status = RUN_TIMEOUT};
    const FreshRun *seen = finding->status == RUN_TIMEOUT ? &hang
                           : has_own_crash(finding)       ? finding->seen
                                                          : NULL;
    bool ok = !seen || file_seen(judge, &confirmation, seen, error);
    confirmation_close(&confirmation);
    return ok;
}

/* A sanitizer stops at the cause of a crash, which may have many places in the fast build. */
static Confirmed ask_check(const Judge *judge, const Finding *finding, Error *error) {
    Confirmation confirmation = confirmation_of(judge, finding, true);
    Confirmed confirmed = {.state = CONFIRMED_NOT_RUN};
    Verdict found = VERDICT_UNCONFIRMED;
    if (confirmation_seek(&confirmation, 1, finding->reporter & BY_PEER, error))
        confirmed.state = verdict_file_all(judge, &confirmation, true, NULL, &found, error)
                              ? CONFIRMED_SETTLED
                              : CONFIRMED_NOT_SAVED;
    if (diagnosed_has_failure(&confirmation.diagnosed))
        confirmed.verdict = found;
    confirmation_close(&confirmation);
    return confirmed;
}

/* One try, or two for a short limit. A run that outlasts less than the limit shows nothing yet. */
static bool try_timeout(Confirmation *confirmation, unsigned patience_ms, Confirmed *confirmed,
                        Error *error) {
    const Diagnosed *last = &confirmation->diagnosed;
    unsigned limit = confirmation->binary->executor.timeout_ms;
    if (!confirmation_open(confirmation, error))
        return false;
    diagnoser_set_timeout(confirmation->diagnoser, patience_ms);
    for (unsigned tries = limit < SURE_HANG_MS && patience_ms >= limit ? 2 : 1; tries; tries--) {
        confirmation->tries = 0;
        if (!confirmation_seek(confirmation, 1, false, error))
            return false;
        if (last->run.status != RUN_TIMEOUT)
            break;
    }
    diagnoser_set_timeout(confirmation->diagnoser, limit);
    if (last->run.status == RUN_TIMEOUT && patience_ms < limit && !last->has_cause)
        confirmed->state = CONFIRMED_STILL_RUNNING;
    else if (!diagnosed_has_failure(last))
        confirmed->slow_nanos = last->run.nanos;
    return true;
}

static bool is_reproducible_already(const Judge *judge, const FreshRun *seen) {
    Diagnosed diagnosed = {0};
    diagnose_seen(judge, seen, &diagnosed);
    bool known = known_bugs_can_reproduce(judge->bugs, &diagnosed.symptoms.items[0].diagnosis);
    diagnosed_free(&diagnosed);
    return known;
}

/* For an input that does not fail by itself. */
static bool may_need_earlier(const Judge *judge, const Finding *finding,
                             const Confirmed *confirmed) {
    if (!finding->earlier_runs)
        return false;
    if (finding->status == RUN_TIMEOUT)
        return confirmed->slow_nanos * QUICKER_FACTOR < finding->lasted_ms * NANOS_PER_MILLI;
    const FreshRun growth = {.status = RUN_OUT_OF_MEMORY, .passed = 1};
    return !is_reproducible_already(judge, finding->seen ? finding->seen : &growth);
}

static bool shorten(Confirmation *confirmation, Reproducer *reproducer, Error *error) {
    Diagnosed *last = &confirmation->diagnosed;
    if (!diagnosed_has_failure(last))
        return true;
    Bug bug = last->symptoms.items[0].diagnosis.bug;
    diagnoser_seek_causes(confirmation->diagnoser, diagnoser_needs_cause(&bug));
    return sequence_shorten(confirmation->diagnoser, reproducer, &bug, last, error);
}

/* Hangs are looked for with a short limit, and the real one proves the result. */
static bool seek_sequence(Confirmation *confirmation, const Finding *finding, unsigned patience_ms,
                          Reproducer *reproducer, Error *error) {
    Diagnoser *diagnoser = confirmation->diagnoser;
    Diagnosed *last = &confirmation->diagnosed;
    unsigned limit = confirmation->binary->executor.timeout_ms;
    bool hang = finding->status == RUN_TIMEOUT;
    diagnoser_set_timeout(diagnoser, hang ? MIN(patience_ms, 2 * finding->lasted_ms + 1) : limit);
    bool ok = sequence_seek(diagnoser, reproducer, hang ? 0 : finding->earlier_runs, last, error) &&
              shorten(confirmation, reproducer, error);
    diagnoser_set_timeout(diagnoser, limit);
    return ok && (!hang || !diagnosed_has_failure(last) ||
                  diagnoser_run(diagnoser, &reproducer->earlier, buffer_bytes(&reproducer->input),
                                last, error));
}

/* Makes the confirmation one of `reproducer`, if that shows a failure or `is_unshown` is set. */
static bool seek_with_earlier(Confirmation *confirmation, const Finding *finding,
                              unsigned patience_ms, Reproducer *reproducer, bool *is_unshown,
                              Error *error) {
    Diagnosed *last = &confirmation->diagnosed;
    sequence_assign(&reproducer->earlier, &finding->earlier);
    buffer_assign(&reproducer->input, buffer_bytes(&finding->input));
    Growth growth = GROWTH_SHOWN;
    if (finding->status != RUN_OUT_OF_MEMORY) {
        if (!seek_sequence(confirmation, finding, patience_ms, reproducer, error))
            return false;
    } else if (!growth_seek(confirmation->diagnoser, confirmation->binary, reproducer,
                            finding->earlier_runs, last, &growth, error) ||
               (growth == GROWTH_SHOWN && reproducer->earlier.rounds <= 2 &&
                !shorten(confirmation, reproducer, error))) {
        return false;
    }
    *is_unshown = growth == GROWTH_TOO_SLOW;
    if (!diagnosed_has_failure(last) && !*is_unshown) {
        diagnosed_free(last);
        return true;
    }
    confirmation->earlier = &reproducer->earlier;
    confirmation->input = buffer_bytes(&reproducer->input);
    confirmation->tries = 1;
    return true;
}

static Confirmed rule(const Judge *judge, Confirmation *confirmation, const Finding *finding,
                      unsigned patience_ms, Reproducer *reproducer, Error *error) {
    const Diagnosed *last = &confirmation->diagnosed;
    bool checked = confirmation->binary == judge->check, is_unshown = false;
    bool leaks = finding->reporter & (BY_FRESH | BY_PEER | BY_EARLIER_START);
    unsigned tries = finding->status == RUN_CRASH ? CONFIRMATION_TRIES : 1;
    Confirmed confirmed = {.state = CONFIRMED_SETTLED};
    if (finding->status == RUN_TIMEOUT ? !try_timeout(confirmation, patience_ms, &confirmed, error)
                                       : !confirmation_seek(confirmation, tries, leaks, error))
        return (Confirmed){.state = CONFIRMED_NOT_RUN};
    if (confirmed.state == CONFIRMED_STILL_RUNNING)
        return confirmed;
    Verdict found = VERDICT_UNCONFIRMED;
    if (!verdict_file_all(judge, confirmation, checked, NULL, &found, error))
        return (Confirmed){.state = CONFIRMED_NOT_SAVED};
    if (leaks ? last->symptoms.count != 0 : diagnosed_has_failure(last))
        return (Confirmed){CONFIRMED_SETTLED, found, 0};

    if (!confirmation->brief && may_need_earlier(judge, finding, &confirmed) &&
        !seek_with_earlier(confirmation, finding, patience_ms, reproducer, &is_unshown, error))
        return (Confirmed){.state = CONFIRMED_NOT_RUN};
    const FreshRun growth = {.status = RUN_OUT_OF_MEMORY, .passed = 1};
    bool ok = true;
    if (is_unshown)
        ok = file_seen(judge, confirmation, &growth, error);
    else if (diagnosed_has_failure(last))
        ok = verdict_file_all(judge, confirmation, checked, NULL, &confirmed.verdict, error);
    else if (has_own_crash(finding))
        ok = file_seen(judge, confirmation, finding->seen, error);
    return ok ? confirmed : (Confirmed){.state = CONFIRMED_NOT_SAVED};
}

Confirmed verdict_reach(const Judge *judge, const Finding *finding, unsigned patience_ms,
                        bool brief, Error *error) {
    bool checked = finding->reporter & BY_CHECK;
    if (finding->status == RUN_CRASH && !checked && !brief && binary_exists(judge->check)) {
        Confirmed confirmed = ask_check(judge, finding, error);
        if (confirmed.state != CONFIRMED_SETTLED || confirmed.verdict != VERDICT_UNCONFIRMED)
            return confirmed;
    }
    Confirmation confirmation = confirmation_of(judge, finding, checked);
    confirmation.brief = brief;
    Reproducer reproducer = {0};
    Confirmed confirmed = rule(judge, &confirmation, finding, patience_ms, &reproducer, error);
    confirmation_close(&confirmation);
    reproducer_free(&reproducer);
    return confirmed;
}
