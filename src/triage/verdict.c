#include "triage/verdict.h"

#include "base/clock.h"
#include "replay/needs.h"
#include "minimise/growth.h"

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
           (kind_equals(bug->kind, "segmentation-fault") &&
            diagnosed->run.address < NULL_PAGE_SIZE);
}

static bool is_by_containment(const Judge *judge, const Confirmation *confirmation) {
    const Diagnosed *last = &confirmation->diagnosed;
    if (last->run.status != RUN_CRASH || confirmation->brief ||
        sequence_runs(confirmation->earlier) || !diagnosed_has_failure(last) ||
        known_bugs_can_reproduce(judge->bugs, &last->symptoms.items[0].diagnosis))
        return false;
    Error advice = {0};
    CrashCause cause =
        needs_explain_crash(&confirmation->binary->executor, confirmation->input, &advice);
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
    if (confirmation->examiner && !confirmation->brief && seen->status == RUN_CRASH)
        examiner_explain(confirmation->examiner, confirmation->input, &confirmation->diagnosed);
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
static Ruling ask_check(const Judge *judge, const Finding *finding, Error *error) {
    Confirmation confirmation = confirmation_of(judge, finding, true);
    Ruling ruling = {.state = RULING_NOT_RUN};
    Verdict found = VERDICT_UNCONFIRMED;
    if (confirmation_seek(&confirmation, 1, finding->reporter & BY_PEER, error))
        ruling.state = verdict_file_all(judge, &confirmation, true, NULL, &found, error)
                           ? RULING_SETTLED
                           : RULING_NOT_SAVED;
    if (diagnosed_has_failure(&confirmation.diagnosed))
        ruling.verdict = found;
    confirmation_close(&confirmation);
    return ruling;
}

/* One try, or two for a short limit. A run that outlasts less than the limit shows nothing yet. */
static bool try_timeout(Confirmation *confirmation, unsigned patience_ms, Ruling *ruling,
                        Error *error) {
    const Diagnosed *last = &confirmation->diagnosed;
    unsigned limit = confirmation->binary->executor.timeout_ms;
    if (!confirmation_open(confirmation, error))
        return false;
    examiner_set_timeout(confirmation->examiner, patience_ms);
    for (unsigned tries = limit < SURE_HANG_MS && patience_ms >= limit ? 2 : 1; tries; tries--) {
        confirmation->tries = 0;
        if (!confirmation_seek(confirmation, 1, false, error))
            return false;
        if (last->run.status != RUN_TIMEOUT)
            break;
    }
    examiner_set_timeout(confirmation->examiner, limit);
    if (last->run.status == RUN_TIMEOUT && patience_ms < limit && !last->has_cause)
        ruling->state = RULING_STILL_RUNNING;
    else if (!diagnosed_has_failure(last))
        ruling->slow_nanos = last->run.nanos;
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
static bool may_need_earlier(const Judge *judge, const Finding *finding, const Ruling *ruling) {
    if (!finding->earlier_runs)
        return false;
    if (finding->status == RUN_TIMEOUT)
        return ruling->slow_nanos * QUICKER_FACTOR < finding->lasted_ms * NANOS_PER_MILLI;
    const FreshRun growth = {.status = RUN_OUT_OF_MEMORY, .passed = 1};
    return !is_reproducible_already(judge, finding->seen ? finding->seen : &growth);
}

static bool shorten(Confirmation *confirmation, Reproducer *reproducer, Error *error) {
    Diagnosed *last = &confirmation->diagnosed;
    if (!diagnosed_has_failure(last))
        return true;
    Bug bug = last->symptoms.items[0].diagnosis.bug;
    examiner_seek_causes(confirmation->examiner, examiner_needs_cause(&bug));
    return sequence_shorten(confirmation->examiner, reproducer, &bug, last, error);
}

/* Hangs are looked for with a short limit, and the real one proves the result. */
static bool seek_sequence(Confirmation *confirmation, const Finding *finding, unsigned patience_ms,
                          Reproducer *reproducer, Error *error) {
    Examiner *examiner = confirmation->examiner;
    Diagnosed *last = &confirmation->diagnosed;
    unsigned limit = confirmation->binary->executor.timeout_ms;
    bool hang = finding->status == RUN_TIMEOUT;
    examiner_set_timeout(examiner, hang ? MIN(patience_ms, 2 * finding->lasted_ms + 1) : limit);
    bool ok = sequence_seek(examiner, reproducer, hang ? 0 : finding->earlier_runs, last, error) &&
              shorten(confirmation, reproducer, error);
    examiner_set_timeout(examiner, limit);
    return ok && (!hang || !diagnosed_has_failure(last) ||
                  examiner_run(examiner, &reproducer->earlier, buffer_bytes(&reproducer->input),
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
    } else if (!growth_seek(confirmation->examiner, confirmation->binary, reproducer,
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

static Ruling rule(const Judge *judge, Confirmation *confirmation, const Finding *finding,
                   unsigned patience_ms, Reproducer *reproducer, Error *error) {
    const Diagnosed *last = &confirmation->diagnosed;
    bool checked = confirmation->binary == judge->check, is_unshown = false;
    bool leaks = finding->reporter & (BY_FRESH | BY_PEER | BY_EARLIER_START);
    unsigned tries = finding->status == RUN_CRASH ? CONFIRMATION_TRIES : 1;
    Ruling ruling = {.state = RULING_SETTLED};
    if (finding->status == RUN_TIMEOUT ? !try_timeout(confirmation, patience_ms, &ruling, error)
                                       : !confirmation_seek(confirmation, tries, leaks, error))
        return (Ruling){.state = RULING_NOT_RUN};
    if (ruling.state == RULING_STILL_RUNNING)
        return ruling;
    Verdict found = VERDICT_UNCONFIRMED;
    if (!verdict_file_all(judge, confirmation, checked, NULL, &found, error))
        return (Ruling){.state = RULING_NOT_SAVED};
    if (leaks ? last->symptoms.count != 0 : diagnosed_has_failure(last))
        return (Ruling){RULING_SETTLED, found, 0};

    if (!confirmation->brief && may_need_earlier(judge, finding, &ruling) &&
        !seek_with_earlier(confirmation, finding, patience_ms, reproducer, &is_unshown, error))
        return (Ruling){.state = RULING_NOT_RUN};
    const FreshRun growth = {.status = RUN_OUT_OF_MEMORY, .passed = 1};
    bool ok = true;
    if (is_unshown)
        ok = file_seen(judge, confirmation, &growth, error);
    else if (diagnosed_has_failure(last))
        ok = verdict_file_all(judge, confirmation, checked, NULL, &ruling.verdict, error);
    else if (has_own_crash(finding))
        ok = file_seen(judge, confirmation, finding->seen, error);
    return ok ? ruling : (Ruling){.state = RULING_NOT_SAVED};
}

Ruling verdict_reach(const Judge *judge, const Finding *finding, unsigned patience_ms, bool brief,
                     Error *error) {
    bool checked = finding->reporter & BY_CHECK;
    if (finding->status == RUN_CRASH && !checked && !brief && binary_exists(judge->check)) {
        Ruling ruling = ask_check(judge, finding, error);
        if (ruling.state != RULING_SETTLED || ruling.verdict != VERDICT_UNCONFIRMED)
            return ruling;
    }
    Confirmation confirmation = confirmation_of(judge, finding, checked);
    confirmation.brief = brief;
    Reproducer reproducer = {0};
    Ruling ruling = rule(judge, &confirmation, finding, patience_ms, &reproducer, error);
    confirmation_close(&confirmation);
    reproducer_free(&reproducer);
    return ruling;
}
