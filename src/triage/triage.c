#include "triage/triage.h"

#include "base/clock.h"
#include "base/hash.h"
#include "triage/workshop.h"

#include <pthread.h>
#include <stdatomic.h>

/* After these, nothing more is begun. */
#define FINISH_NANOS (400 * NANOS_PER_MILLI)
#define OVERTIME_NANOS (3 * NANOS_PER_SECOND)
#define LAST_CASES_NANOS (20 * NANOS_PER_SECOND)
#define LAST_MINIMISING_NANOS (30 * NANOS_PER_SECOND)
/* A target that does not start may be in the middle of a rebuild. */
#define RETRY_NANOS NANOS_PER_SECOND

struct Triage {
    TriageOptions options;
    Store *store;
    Symboliser *symboliser;
    Ledger *ledger;
    Workshop *workshop;
    uint64_t started;
    size_t old_count; /* the first bugs, which the store had */
    atomic_size_t rechecked;
    atomic_bool interrupted;
    _Atomic uint64_t retry_time;

    pthread_mutex_t lock; /* held briefly, for these two */
    Docket *docket;
    TriageCounts counts;
};

Triage *triage_start(const TriageOptions *options, Store *store, Error *error) {
    Ledger *ledger = ledger_open(store, options->ignored, error);
    if (!ledger)
        return NULL;
    Triage *triage = memory_new(1, sizeof *triage);
    triage->options = *options;
    Binary *target = &triage->options.target, *check = &triage->options.check;
    target->executor.stop = check->executor.stop = &triage->interrupted;
    triage->store = store;
    triage->symboliser = symboliser_new();
    triage->ledger = ledger;
    triage->workshop = workshop_new(ledger, store, triage->symboliser, target, check);
    triage->started = clock_nanos();
    triage->old_count = ledger_count(ledger);
    triage->docket = docket_new();
    pthread_mutex_init(&triage->lock, NULL);
    return triage;
}

void triage_free(Triage *triage) {
    if (!triage)
        return;
    pthread_mutex_destroy(&triage->lock);
    docket_free(triage->docket);
    workshop_free(triage->workshop);
    ledger_close(triage->ledger);
    symboliser_free(triage->symboliser);
    free(triage);
}

static Hearing hearing_of(const Triage *triage, bool checked, Bytes input) {
    return (Hearing){.binary = checked ? &triage->options.check : &triage->options.target,
                     .symboliser = triage->symboliser,
                     .input = input};
}

/* Files every symptom but `passed`. A sanitizer costs time and memory, so the build of --check has
 * no say about the limits. */
static bool file_symptoms(Triage *triage, Hearing *hearing, const Symptom *passed, Verdict *verdict,
                          Error *error) {
    Filing filing = {OCCASION_FINDING, hearing->binary == &triage->options.check, NULL};
    for (size_t i = 0; i < hearing->testimony.symptoms.count; i++) {
        const Symptom *symptom = &hearing->testimony.symptoms.items[i];
        if (symptom != passed &&
            !(filing.checked && diagnosis_wanders(symptom->diagnosis.bug.kind)) &&
            !ledger_file(triage->ledger, hearing, symptom, filing, verdict, error))
            return false;
    }
    return true;
}

/* Keeps a crash that no fresh process repeated, with what the fuzzing run showed of it. */
static bool file_unconfirmed(Triage *triage, Hearing *hearing, const Case *item, Error *error) {
    if (!item->seen || !fresh_is_own_doing(item->seen))
        return true;
    Testimony *testimony = &hearing->testimony;
    testimony_free(testimony);
    testimony->run = *item->seen;
    testimony_diagnose(testimony, triage->symboliser);
    Filing filing = {OCCASION_UNCONFIRMED, item->witness & WITNESS_CHECK, NULL};
    Verdict verdict = VERDICT_UNCONFIRMED;
    bool ok = ledger_file(triage->ledger, hearing, &testimony->symptoms.items[0], filing, &verdict,
                          error);
    testimony->run = (FreshRun){0};
    return ok;
}

typedef enum Outcome {
    OUTCOME_HEARD,
    OUTCOME_NOT_RUN,
    OUTCOME_NOT_SAVED
} Outcome;

/* A sanitizer stops at the cause of a crash, which may have many places in the fast build. */
static Outcome ask_check(Triage *triage, const Case *item, Verdict *verdict, Error *error) {
    Hearing hearing = hearing_of(triage, true, buffer_bytes(&item->input));
    bool leaks = item->witness & WITNESS_PEER;
    Outcome outcome = hearing_seek(&hearing, 1, leaks, error) ? OUTCOME_HEARD : OUTCOME_NOT_RUN;
    Verdict found = VERDICT_UNCONFIRMED;
    if (outcome == OUTCOME_HEARD && !file_symptoms(triage, &hearing, NULL, &found, error))
        outcome = OUTCOME_NOT_SAVED;
    if (testimony_has_failure(&hearing.testimony))
        *verdict = found;
    hearing_close(&hearing);
    return outcome;
}

static Outcome hear(Triage *triage, const Case *item, bool brief, Verdict *verdict, Error *error) {
    bool crash = item->status == RUN_CRASH, checked = item->witness & WITNESS_CHECK;
    bool leaks = item->witness & (WITNESS_LEAKS | WITNESS_PEER);
    if (crash && !checked && !brief && binary_exists(&triage->options.check)) {
        Outcome outcome = ask_check(triage, item, verdict, error);
        if (outcome != OUTCOME_HEARD || *verdict != VERDICT_UNCONFIRMED)
            return outcome;
    }
    Hearing hearing = hearing_of(triage, checked, buffer_bytes(&item->input));
    hearing.brief = brief;
    Outcome outcome = OUTCOME_NOT_RUN;
    if (hearing_seek(&hearing, crash ? HEARING_TRIES : 1, leaks, error)) {
        bool recurred = leaks || testimony_has_failure(&hearing.testimony);
        Verdict found = VERDICT_UNCONFIRMED;
        bool ok = file_symptoms(triage, &hearing, NULL, &found, error) &&
                  (recurred || file_unconfirmed(triage, &hearing, item, error));
        *verdict = recurred ? found : VERDICT_UNCONFIRMED;
        outcome = ok ? OUTCOME_HEARD : OUTCOME_NOT_SAVED;
    }
    hearing_close(&hearing);
    return outcome;
}

/* A case that cannot be heard now waits. Only its last chance, the brief one, makes that an error.
 */
static bool confirm(Triage *triage, Case *item, bool brief, Error *error) {
    uint64_t started = clock_nanos();
    Verdict verdict = VERDICT_UNCONFIRMED;
    Error trouble = {0};
    Outcome outcome = hear(triage, item, brief, &verdict, &trouble);
    bool later =
        outcome != OUTCOME_HEARD && (triage->interrupted || (outcome == OUTCOME_NOT_RUN && !brief));
    pthread_mutex_lock(&triage->lock);
    if (later) {
        docket_postpone(triage->docket, item);
        triage->retry_time = clock_nanos() + RETRY_NANOS;
    } else {
        triage->counts.unconfirmed += outcome == OUTCOME_HEARD && verdict == VERDICT_UNCONFIRMED &&
                                      item->status == RUN_CRASH && !(item->witness & WITNESS_PEER);
        docket_close(triage->docket, item, verdict, clock_nanos() - started);
    }
    pthread_mutex_unlock(&triage->lock);
    return later || outcome == OUTCOME_HEARD || error_set(error, "%s", trouble.message);
}

/* Brings an old bug's report up to date, or marks it as gone, and files what else its input shows.
 */
static bool recheck(Triage *triage, size_t index, const Bug *old, Bytes input, Error *error) {
    bool checked = old->checked && binary_exists(&triage->options.check);
    unsigned tries = diagnosis_wanders(old->kind)                    ? 1
                     : bug_is_flaky(old) && !bug_is_unconfirmed(old) ? HEARING_FLAKY_TRIES
                                                                     : HEARING_TRIES;
    Hearing hearing = hearing_of(triage, checked, input);
    bool ok = hearing_seek(&hearing, old->gone ? 1 : tries, diagnosis_is_leak(old->kind), error);
    const Symptom *symptom = testimony_find_old(&hearing.testimony, old);
    Verdict verdict = VERDICT_UNCONFIRMED;
    if (ok && symptom)
        ok = ledger_file(triage->ledger, &hearing, symptom,
                         (Filing){OCCASION_RECHECK, checked, old->id}, &verdict, error);
    else if (ok && checked == old->checked && !bug_is_unconfirmed(old))
        ok = ledger_mark_gone(triage->ledger, index, error);
    ok = ok && file_symptoms(triage, &hearing, symptom, &verdict, error);
    hearing_close(&hearing);
    return ok;
}

bool triage_has_doubts(const Triage *triage) {
    return triage->rechecked < triage->old_count;
}

bool triage_recheck(Triage *triage, Error *error) {
    size_t index = triage->rechecked;
    Bug old = ledger_bug(triage->ledger, index);
    BugDetails details = {0};
    Error trouble = {0};
    bool ok = bug_load_details(triage->store, old.id, &details, &trouble) &&
              recheck(triage, index, &old, buffer_bytes(&details.input), &trouble);
    bug_details_free(&details);
    triage->rechecked++;
    return ok || triage->interrupted || error_set(error, "%s", trouble.message);
}

/* A finding must not be taken for a repeat of a bug that then proves to be gone. */
static bool is_ready(const Triage *triage) {
    return !triage_has_doubts(triage) && !triage->interrupted &&
           clock_nanos() >= triage->retry_time;
}

static uint64_t time_worked(const Triage *triage) {
    return (clock_nanos() - triage->started) * triage->options.workers;
}

static bool confirm_next(Triage *triage, Error *error) {
    Case item;
    pthread_mutex_lock(&triage->lock);
    bool due = is_ready(triage) && docket_next(triage->docket, time_worked(triage), &item);
    pthread_mutex_unlock(&triage->lock);
    return !due || confirm(triage, &item, false, error);
}

/* What an interruption cuts short is left for the next campaign. */
static bool excuse(const Triage *triage, bool ok, const Error *trouble, Error *error) {
    return ok || triage->interrupted || error_set(error, "%s", trouble->message);
}

bool triage_catch_up(Triage *triage, Error *error) {
    if (!confirm_next(triage, error))
        return false;
    Error trouble;
    return !is_ready(triage) ||
           excuse(triage, workshop_shift(triage->workshop, time_worked(triage), &trouble), &trouble,
                  error);
}

bool triage_submit_from(Triage *triage, const Run *finding, unsigned witness, Error *error) {
    pthread_mutex_lock(&triage->lock);
    triage->counts.findings++;
    bool added = docket_add(triage->docket, finding, witness);
    pthread_mutex_unlock(&triage->lock);
    return !added || confirm_next(triage, error);
}

bool triage_submit(Triage *triage, const Run *finding, Error *error) {
    return triage_submit_from(triage, finding, 0, error);
}

bool triage_propose(Triage *triage, Bytes input) {
    Run finding = {.input = input, .status = RUN_CRASH, .signature = hash_bytes(input)};
    pthread_mutex_lock(&triage->lock);
    bool room = docket_has_room(triage->docket);
    if (room && input.size <= MIRAGE_MAX_INPUT)
        docket_add(triage->docket, &finding, WITNESS_PEER);
    pthread_mutex_unlock(&triage->lock);
    return room;
}

static bool confirm_rest(Triage *triage, uint64_t nanos, bool slow, bool brief, Error *error) {
    for (uint64_t started = clock_nanos(); clock_nanos() - started < nanos;) {
        Case item;
        pthread_mutex_lock(&triage->lock);
        bool due = (brief ? !triage->interrupted : is_ready(triage)) &&
                   docket_next_last(triage->docket, slow, &item);
        pthread_mutex_unlock(&triage->lock);
        if (!due)
            break;
        if (!confirm(triage, &item, brief, error))
            return false;
    }
    return true;
}

bool triage_confirm_seeds_within(Triage *triage, uint64_t nanos, Error *error) {
    return confirm_rest(triage, MIN(nanos, LAST_CASES_NANOS), true, false, error);
}

bool triage_is_settled(Triage *triage) {
    pthread_mutex_lock(&triage->lock);
    bool settled = docket_is_settled(triage->docket);
    pthread_mutex_unlock(&triage->lock);
    return settled;
}

bool triage_wind_up(Triage *triage, bool time_is_up, Error *error) {
    uint64_t started = clock_nanos();
    if (!confirm_rest(triage, time_is_up ? OVERTIME_NANOS : LAST_CASES_NANOS, !time_is_up, false,
                      error))
        return false;
    uint64_t deadline =
        time_is_up ? started + OVERTIME_NANOS : clock_nanos() + LAST_MINIMISING_NANOS;
    Error trouble;
    return !is_ready(triage) ||
           excuse(triage, workshop_finish(triage->workshop, deadline, &trouble), &trouble, error);
}

void triage_interrupt(Triage *triage) {
    triage->interrupted = true;
}

bool triage_finish(Triage *triage, Error *error) {
    triage->interrupted = false;
    return confirm_rest(triage, FINISH_NANOS, false, true, error);
}

bool triage_has_confirmed(const Triage *triage) {
    return ledger_has_confirmed(triage->ledger);
}

TriageCounts triage_counts(Triage *triage) {
    pthread_mutex_lock(&triage->lock);
    TriageCounts counts = triage->counts;
    pthread_mutex_unlock(&triage->lock);
    return counts;
}

void triage_list(Triage *triage, BugList *bugs) {
    ledger_list(triage->ledger, bugs);
}

const TriageOptions *triage_options(const Triage *triage) {
    return &triage->options;
}

Symboliser *triage_symboliser(const Triage *triage) {
    return triage->symboliser;
}

void triage_count_checks(Triage *triage, size_t runs) {
    pthread_mutex_lock(&triage->lock);
    triage->counts.check_runs += runs;
    pthread_mutex_unlock(&triage->lock);
}
