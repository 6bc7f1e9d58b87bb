#include "triage/verdict.h"

#include "argv/words.h"
#include "base/clock.h"
#include "baseline/fixed.h"
#include "minimise/growth.h"
#include "replay/containment_check.h"
#include "replay/real_socket_check.h"
#include "triage/asked_for.h"

#include <signal.h>
#include <string.h>

/* A hang by a shorter limit than this must show twice, since a busy machine can feign one. */
#define SURE_HANG_MS 1000U
/* A timeout that is this much quicker by itself may have depended on earlier runs. */
#define QUICKER_FACTOR 4U
#define NULL_PAGE_SIZE 4096U

static Confirmation confirmation_of(const TriageContext *context, const Finding *finding,
                                    bool checked) {
    return (Confirmation){.binary = checked ? context->check : context->target,
                          .symboliser = context->symboliser,
                          .earlier = finding->reporter & BY_FRESH ? &finding->earlier : NULL,
                          .input = buffer_bytes(&finding->input)};
}

/* A call that fails unexpectedly makes a program give up, or use a null pointer. */
static bool could_follow_denial(const DiagnosedRun *diagnosed) {
    const Bug *bug = &diagnosed->observed_bugs.items[0].diagnosis.bug;
    return kind_is(bug->kind, KIND_IS_DELIBERATE) ||
           (kind_is(bug->kind, KIND_MAY_BE_NULL_POINTER) &&
            diagnosed->run.address < NULL_PAGE_SIZE);
}

static void note_denied(DeniedInput *denied, Bytes input, const Error *advice) {
    if (atomic_exchange(&denied->claimed, true))
        return;
    buffer_assign(&denied->input, input);
    denied->advice = *advice;
    denied->ready = true;
}

static bool is_by_containment(const TriageContext *context, const Confirmation *confirmation) {
    const DiagnosedRun *last = &confirmation->diagnosed;
    if (last->run.status != RUN_CRASH || confirmation->brief ||
        sequence_runs(confirmation->earlier) || !diagnosed_has_failure(last) ||
        known_bugs_can_reproduce(context->bugs, &last->observed_bugs.items[0].diagnosis))
        return false;
    Error advice = {0};
    CrashCause cause = containment_check_explain_crash(&confirmation->binary->executor,
                                                       confirmation->input, &advice);
    if (cause == CRASH_BY_TARGET || (cause == CRASH_AFTER_DENIAL && !could_follow_denial(last)))
        return false;
    note_denied(cause == CRASH_BY_CONTAINMENT ? context->denied : context->undecided,
                confirmation->input, &advice);
    return true;
}

/* The stand-in for a socket refuses some calls, and stops the clock, which a program may wait for
 * or divide by. Damage to memory is a bug wherever it has shown. */
static bool is_by_stand_in(const TriageContext *context, const Confirmation *confirmation) {
    const DiagnosedRun *last = &confirmation->diagnosed;
    /* A real peer gives up on a program that is blocked, and a rare failure would pass by chance.
     */
    if (confirmation->brief || !diagnosed_has_failure(last) || last->run.has_waited ||
        confirmation->tries > 1 || sequence_runs(confirmation->earlier))
        return false;
    const Diagnosis *diagnosis = &last->observed_bugs.items[0].diagnosis;
    if (!(could_follow_denial(last) || kind_is(diagnosis->bug.kind, KIND_IS_LIMIT) ||
          last->run.signal == SIGFPE) ||
        known_bugs_can_reproduce(context->bugs, diagnosis) ||
        !real_socket_check_passes(&confirmation->binary->executor, confirmation->input))
        return false;
    Error advice;
    error_set(&advice,
              "an input fails (%s) only with Mirage's stand-in for the socket, and passes over a "
              "real one, so it is no bug",
              diagnosis->bug.kind);
    note_denied(context->unreal, confirmation->input, &advice);
    return true;
}

/* If there is no time to find out, it is taken to be. */
static bool is_asked_for(const TriageContext *context, const Confirmation *confirmation) {
    const DiagnosedRun *last = &confirmation->diagnosed;
    if (!diagnosed_has_failure(last))
        return false;
    const Diagnosis *diagnosis = &last->observed_bugs.items[0].diagnosis;
    const char *kind = diagnosis->bug.kind;
    return asked_for_is_possible(confirmation->binary, confirmation->input, kind) &&
           (confirmation->brief || asked_for_check(confirmation->binary, confirmation->input, kind,
                                                   context->good_files, true));
}

static bool shows_access(Diagnoser *diagnoser, Bytes input, const Bug *bug) {
    DiagnosedRun diagnosed = {0};
    bool shows = false;
    if (diagnoser_run(diagnoser, NULL, input, &diagnosed, &(Error){0}))
        for (size_t i = 0; i < diagnosed.observed_bugs.count; i++)
            shows |=
                known_bugs_is_same_access(&diagnosed.observed_bugs.items[i].diagnosis.bug, bug);
    diagnosed_free(&diagnosed);
    return shows;
}

/* A bad value must not become a bug for each way in which files get to the faulty line. So a new
 * one is the known bug of that line, which `same` is set to, if its options make a good file fail
 * there too. */
static bool find_same_fault(const TriageContext *context, Confirmation *confirmation,
                            const ObservedBug *observed, Bug *same) {
    const Bug *bug = &observed->diagnosis.bug;
    if (confirmation->binary->executor.form != INPUT_WITH_OPTIONS ||
        !option_words_of(confirmation->input).size ||
        !known_bugs_find_same_access(context->bugs, &observed->diagnosis, same) ||
        !confirmation_open(confirmation, &(Error){0}))
        return false;
    Buffer both = {0};
    bool is_same = false;
    for (size_t i = 0; !is_same && i < context->good_files->count; i++) {
        Bytes file = buffer_bytes(&context->good_files->items[i]);
        option_words_with_file(confirmation->input, file, &both);
        is_same = shows_access(confirmation->diagnoser, buffer_bytes(&both), bug) &&
                  !shows_access(confirmation->diagnoser, file, bug);
    }
    buffer_free(&both);
    return is_same;
}

static bool save_observed(const TriageContext *context, Confirmation *confirmation,
                          const ObservedBug *observed, bool checked, Verdict *verdict,
                          Error *error) {
    Bug same;
    if (!find_same_fault(context, confirmation, observed, &same))
        return known_bugs_save(context->bugs, confirmation, observed,
                               (SaveRequest){SAVE_FOR_FINDING, checked, NULL}, verdict, error);
    if (*verdict != VERDICT_NEW_BUG)
        *verdict = VERDICT_KNOWN_BUG;
    return known_bugs_save_other(context->bugs, same.id, confirmation, observed, error);
}

/* A sanitizer costs time and memory, so the build of --check has no say about the limits. */
bool verdict_save_all(const TriageContext *context, Confirmation *confirmation, bool checked,
                      const ObservedBug *passed, Verdict *verdict, Error *error) {
    if (is_asked_for(context, confirmation))
        return true;
    if (is_by_containment(context, confirmation) || is_by_stand_in(context, confirmation)) {
        *verdict = VERDICT_DENIED;
        return true;
    }
    /* A second memory error of one input often has the first one's cause. */
    bool are_all_ignored = true;
    for (size_t i = 0; i < confirmation->diagnosed.observed_bugs.count; i++) {
        const ObservedBug *observed = &confirmation->diagnosed.observed_bugs.items[i];
        const Bug *bug = &observed->diagnosis.bug;
        if (observed != passed && !(checked && kind_is(bug->kind, KIND_IS_LIMIT)) &&
            (are_all_ignored || !bug->is_masked || !bug->by_checks) &&
            !save_observed(context, confirmation, observed, checked, verdict, error))
            return false;
        are_all_ignored &= known_bugs_is_ignored(context->bugs, &observed->diagnosis);
    }
    return true;
}

static void diagnose_seen(const TriageContext *context, const FreshRun *seen,
                          DiagnosedRun *diagnosed) {
    diagnosed_free(diagnosed);
    fresh_copy(&diagnosed->run, seen);
    diagnosed_complete(diagnosed, context->symboliser);
}

static bool save_seen(const TriageContext *context, Confirmation *confirmation,
                      const FreshRun *seen, Error *error) {
    SaveRequest request = {SAVE_FOR_UNCONFIRMED, confirmation->binary == context->check, NULL};
    Verdict verdict = VERDICT_UNCONFIRMED;
    diagnose_seen(context, seen, &confirmation->diagnosed);
    if (asked_for_is_possible(confirmation->binary, confirmation->input,
                              confirmation->diagnosed.observed_bugs.items[0].diagnosis.bug.kind))
        return true;
    if (confirmation->diagnoser && !confirmation->brief && seen->status == RUN_CRASH)
        diagnoser_explain(confirmation->diagnoser, confirmation->input, &confirmation->diagnosed);
    return known_bugs_save(context->bugs, confirmation,
                           &confirmation->diagnosed.observed_bugs.items[0], request, &verdict,
                           error);
}

static bool has_own_crash(const Finding *finding) {
    return finding->seen && finding->seen->status == RUN_CRASH && fresh_is_own_doing(finding->seen);
}

bool verdict_save_unconfirmed(const TriageContext *context, const Finding *finding, Error *error) {
    Confirmation confirmation = confirmation_of(context, finding, finding->reporter & BY_CHECK);
    const FreshRun hang = {.status = RUN_TIMEOUT};
    const FreshRun *seen = finding->status == RUN_TIMEOUT ? &hang
                           : has_own_crash(finding)       ? finding->seen
                                                          : NULL;
    bool ok = !seen || save_seen(context, &confirmation, seen, error);
    confirmation_close(&confirmation);
    return ok;
}

/* A failure that only the base's sanitizer can see, or one at a limit, may well be the target's
 * too. */
bool verdict_save_fixed(const TriageContext *context, Bytes input, Error *error) {
    const Binary *target = context->target;
    const BaseBuild *build = baseline_choose_like(context->baseline, target);
    BaseTrial trial;
    bool is_fixed = false;
    bool ok =
        base_trial_open(&trial, context->baseline, build, target, false, error) &&
        base_fixed_check(&trial, target, context->symboliser, NULL, NULL, input, &is_fixed, error);
    if (ok && is_fixed) {
        const ObservedBug *observed = &trial.diagnosed.observed_bugs.items[0];
        const Bug *bug = &observed->diagnosis.bug;
        Confirmation confirmation = {.binary = &trial.command.binary,
                                     .symboliser = build->symboliser,
                                     .input = input,
                                     .tries = 1,
                                     .diagnosed = trial.diagnosed};
        bool is_visible =
            binary_can_show(target, bug, bug->sanitized && !kind_is(bug->kind, KIND_IS_DAMAGE),
                            buffer_bytes(&trial.diagnosed.run.errors));
        ok = !is_visible || kind_is(bug->kind, KIND_IS_LIMIT | KIND_IS_RECURSION) ||
             known_bugs_save_fixed(context->bugs, &confirmation, observed, error);
        confirmation.diagnosed = (DiagnosedRun){0};
        confirmation_close(&confirmation);
    }
    base_trial_close(&trial);
    return ok;
}

static bool has_place(const DiagnosedRun *diagnosed, const char *place) {
    for (size_t i = 0; i < diagnosed->observed_bugs.count; i++)
        if (strcmp(diagnosed->observed_bugs.items[i].diagnosis.bug.place, place) == 0)
            return true;
    return false;
}

/* UBSan stops at what may be harmless. If that is ignored, it must not hide a crash further on. */
static bool hides_later_crash(const TriageContext *context, const Finding *finding,
                              const Diagnosis *checked) {
    if (!kind_is(checked->bug.kind, KIND_NEEDS_NO_SANITIZED_HEAP) ||
        !known_bugs_is_ignored(context->bugs, checked))
        return false;
    Confirmation plain = confirmation_of(context, finding, false);
    const DiagnosedRun *last = &plain.diagnosed;
    bool hides = confirmation_seek(&plain, 1, false, &(Error){0}) && diagnosed_has_failure(last) &&
                 !has_place(last, checked->bug.place);
    confirmation_close(&plain);
    return hides;
}

/* A sanitizer stops at the cause of a crash, which may have many places in the fast build. */
static VerdictResult ask_check(const TriageContext *context, const Finding *finding, Error *error) {
    Confirmation confirmation = confirmation_of(context, finding, true);
    VerdictResult result = {.state = VERDICT_STATUS_NOT_RUN};
    Verdict found = VERDICT_UNCONFIRMED;
    if (confirmation_seek(&confirmation, 1, finding->reporter & BY_PEER, error))
        result.state = verdict_save_all(context, &confirmation, true, NULL, &found, error)
                           ? VERDICT_STATUS_SETTLED
                           : VERDICT_STATUS_NOT_SAVED;
    if (confirmation.diagnosed.observed_bugs.items &&
        diagnosed_has_failure(&confirmation.diagnosed) &&
        !hides_later_crash(context, finding,
                           &confirmation.diagnosed.observed_bugs.items[0].diagnosis))
        result.verdict = found;
    confirmation_close(&confirmation);
    return result;
}

/* One try, or two for a short limit. A run that outlasts less than the limit shows nothing yet. */
static bool try_timeout(Confirmation *confirmation, unsigned patience_ms, VerdictResult *result,
                        Error *error) {
    const DiagnosedRun *last = &confirmation->diagnosed;
    unsigned limit = confirmation->binary->executor.timeout_ms;
    if (!confirmation_open(confirmation, error))
        return false;
    diagnoser_set_timeout(confirmation->diagnoser, patience_ms);
    diagnoser_seek_plainly(confirmation->diagnoser);
    for (unsigned tries = limit < SURE_HANG_MS && patience_ms >= limit ? 2 : 1; tries; tries--) {
        confirmation->tries = 0;
        if (!confirmation_seek(confirmation, 1, false, error))
            return false;
        if (last->run.status != RUN_TIMEOUT)
            break;
    }
    diagnoser_set_timeout(confirmation->diagnoser, limit);
    diagnoser_seek(confirmation->diagnoser, NULL);
    if (last->run.status == RUN_CRASH) {
        confirmation->tries = 0;
        return confirmation_seek(confirmation, 1, false, error);
    }
    if (last->run.status == RUN_TIMEOUT && patience_ms < limit)
        result->state = VERDICT_STATUS_STILL_RUNNING;
    else if (!diagnosed_has_failure(last))
        result->slow_nanos = last->run.nanos;
    return true;
}

static bool is_reproducible_already(const TriageContext *context, const FreshRun *seen) {
    DiagnosedRun diagnosed = {0};
    diagnose_seen(context, seen, &diagnosed);
    bool known =
        known_bugs_can_reproduce(context->bugs, &diagnosed.observed_bugs.items[0].diagnosis);
    diagnosed_free(&diagnosed);
    return known;
}

/* For an input that does not fail by itself. */
static bool may_need_earlier(const TriageContext *context, const Finding *finding,
                             const VerdictResult *result) {
    if (!finding->earlier_runs)
        return false;
    if (finding->status == RUN_TIMEOUT)
        return result->slow_nanos * QUICKER_FACTOR < finding->lasted_ms * NANOS_PER_MILLI;
    const FreshRun growth = {.status = RUN_OUT_OF_MEMORY, .passed = 1};
    return !is_reproducible_already(context, finding->seen ? finding->seen : &growth);
}

static bool shorten(Confirmation *confirmation, Reproducer *reproducer, Error *error) {
    DiagnosedRun *last = &confirmation->diagnosed;
    if (!diagnosed_has_failure(last))
        return true;
    Bug bug = last->observed_bugs.items[0].diagnosis.bug;
    diagnoser_seek(confirmation->diagnoser, &bug);
    return reproducer_shorten(confirmation->diagnoser, reproducer, &bug, last, error);
}

/* Hangs are looked for with a short limit, and the real one proves the result. */
static bool seek_sequence(Confirmation *confirmation, const Finding *finding, unsigned patience_ms,
                          Reproducer *reproducer, Error *error) {
    Diagnoser *diagnoser = confirmation->diagnoser;
    DiagnosedRun *last = &confirmation->diagnosed;
    unsigned limit = confirmation->binary->executor.timeout_ms;
    bool hang = finding->status == RUN_TIMEOUT;
    diagnoser_set_timeout(diagnoser, hang ? MIN(patience_ms, 2 * finding->lasted_ms + 1) : limit);
    bool ok =
        reproducer_seek(diagnoser, reproducer, hang ? 0 : finding->earlier_runs, last, error) &&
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
    DiagnosedRun *last = &confirmation->diagnosed;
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

/* Such as a deadlock. Without a stack, it could not be told from a hang that is known. The run that
 * hung had memory checks, which can make an input many times as slow. */
static bool is_rare_hang(const TriageContext *context, const Confirmation *confirmation,
                         const Finding *finding, const VerdictResult *result) {
    unsigned limit = context->target->executor.timeout_ms;
    return finding->status == RUN_TIMEOUT && limit >= SURE_HANG_MS && finding->lasted_ms >= limit &&
           result->slow_nanos * QUICKER_FACTOR < limit * NANOS_PER_MILLI &&
           !known_bugs_has_hang(context->bugs) &&
           !diagnoser_is_slow_with_checks(confirmation->diagnoser, confirmation->input,
                                          limit / QUICKER_FACTOR);
}

static VerdictResult settle(const TriageContext *context, Confirmation *confirmation,
                            const Finding *finding, unsigned patience_ms, Reproducer *reproducer,
                            Error *error) {
    const DiagnosedRun *last = &confirmation->diagnosed;
    bool checked = confirmation->binary == context->check, is_unshown = false;
    bool leaks = finding->reporter & (BY_FRESH | BY_PEER | BY_EARLIER_START);
    unsigned tries = finding->status == RUN_CRASH ? CONFIRMATION_TRIES : 1;
    VerdictResult result = {.state = VERDICT_STATUS_SETTLED};
    if (finding->status == RUN_TIMEOUT ? !try_timeout(confirmation, patience_ms, &result, error)
                                       : !confirmation_seek(confirmation, tries, leaks, error))
        return (VerdictResult){.state = VERDICT_STATUS_NOT_RUN};
    if (result.state == VERDICT_STATUS_STILL_RUNNING)
        return result;
    Verdict found = VERDICT_UNCONFIRMED;
    if (!verdict_save_all(context, confirmation, checked, NULL, &found, error))
        return (VerdictResult){.state = VERDICT_STATUS_NOT_SAVED};
    if (leaks ? last->observed_bugs.count != 0 : diagnosed_has_failure(last))
        return (VerdictResult){VERDICT_STATUS_SETTLED, found,
                               confirmation->is_newly_tolerated ? last->run.nanos : 0};

    if (!confirmation->brief && may_need_earlier(context, finding, &result) &&
        !seek_with_earlier(confirmation, finding, patience_ms, reproducer, &is_unshown, error))
        return (VerdictResult){.state = VERDICT_STATUS_NOT_RUN};
    const FreshRun growth = {.status = RUN_OUT_OF_MEMORY, .passed = 1};
    bool ok = true;
    if (is_unshown)
        ok = save_seen(context, confirmation, &growth, error);
    else if (diagnosed_has_failure(last))
        ok = verdict_save_all(context, confirmation, checked, NULL, &result.verdict, error);
    else if (has_own_crash(finding))
        ok = save_seen(context, confirmation, finding->seen, error);
    else if (is_rare_hang(context, confirmation, finding, &result))
        ok = save_seen(context, confirmation, &(FreshRun){.status = RUN_TIMEOUT}, error);
    return ok ? result : (VerdictResult){.state = VERDICT_STATUS_NOT_SAVED};
}

VerdictResult verdict_reach(const TriageContext *context, const Finding *finding,
                            unsigned patience_ms, bool brief, Error *error) {
    bool checked = finding->reporter & BY_CHECK;
    /* This spares most such findings the time of a hang. */
    if (finding->status > RUN_CRASH && !brief &&
        asked_for_check(context->target, buffer_bytes(&finding->input),
                        kind_of_event(EVENT_TIMEOUT)->name, context->good_files, false))
        return (VerdictResult){.state = VERDICT_STATUS_SETTLED};
    if (finding->status == RUN_CRASH && !checked && !brief && binary_exists(context->check)) {
        VerdictResult result = ask_check(context, finding, error);
        if (result.state != VERDICT_STATUS_SETTLED || result.verdict != VERDICT_UNCONFIRMED)
            return result;
    }
    Confirmation confirmation = confirmation_of(context, finding, checked);
    confirmation.brief = brief;
    Reproducer reproducer = {0};
    VerdictResult result = settle(context, &confirmation, finding, patience_ms, &reproducer, error);
    confirmation_close(&confirmation);
    reproducer_free(&reproducer);
    return result;
}
