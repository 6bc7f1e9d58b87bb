#include "triage/workshop.h"

#include "base/clock.h"
#include "triage/minimiser.h"

#include <pthread.h>

/* What minimising may cost: a sum to start with, and a share of all the work done. */
#define START_NANOS (200 * NANOS_PER_MILLI)
#define SHARE_PERCENT 10U
#define SHIFT_NANOS (20 * NANOS_PER_MILLI)

struct Workshop {
    Ledger *ledger;
    const Store *store;
    Symboliser *symboliser;
    const Binary *target, *check;

    pthread_mutex_t lock; /* for the rest */
    uint64_t spent;
    Minimiser *minimiser; /* NULL between bugs */
    Bug bug;
};

Workshop *workshop_new(Ledger *ledger, const Store *store, Symboliser *symboliser,
                       const Binary *target, const Binary *check) {
    Workshop *workshop = memory_new(1, sizeof *workshop);
    *workshop = (Workshop){.ledger = ledger,
                           .store = store,
                           .symboliser = symboliser,
                           .target = target,
                           .check = check};
    pthread_mutex_init(&workshop->lock, NULL);
    return workshop;
}

static void put_down(Workshop *workshop) {
    minimiser_stop(workshop->minimiser);
    workshop->minimiser = NULL;
}

void workshop_free(Workshop *workshop) {
    if (!workshop)
        return;
    put_down(workshop);
    pthread_mutex_destroy(&workshop->lock);
    free(workshop);
}

static const Binary *binary_in_hand(const Workshop *workshop) {
    return workshop->bug.checked ? workshop->check : workshop->target;
}

/* Passes over a bug that cannot be started on: its input was removed, or the target is being
 * rebuilt. The next campaign tries again. */
static bool take_up(Workshop *workshop, bool slow) {
    while (!workshop->minimiser &&
           ledger_next_to_minimise(workshop->ledger, slow, binary_exists(workshop->check),
                                   &workshop->bug)) {
        BugDetails details = {0};
        Error ignored;
        if (bug_load_details(workshop->store, workshop->bug.id, &details, &ignored))
            workshop->minimiser =
                minimiser_start(binary_in_hand(workshop), workshop->symboliser, &workshop->bug,
                                buffer_bytes(&details.input), &ignored);
        bug_details_free(&details);
    }
    return workshop->minimiser != NULL;
}

static bool hand_in(Workshop *workshop, Error *error) {
    Minimiser *minimiser = workshop->minimiser;
    const Bug *bug = &workshop->bug;
    bool done = minimiser_is_done(minimiser);
    Hearing hearing = {.binary = binary_in_hand(workshop),
                       .symboliser = workshop->symboliser,
                       .input = minimiser_result(minimiser),
                       .tries = 1,
                       .testimony = minimiser_take_proof(minimiser)};
    const Symptom *symptom = testimony_find(&hearing.testimony, bug);
    Filing filing = {done ? OCCASION_MINIMISED : OCCASION_PROGRESS, bug->checked, bug->id};
    Verdict verdict = VERDICT_UNCONFIRMED;
    bool ok =
        (!symptom || ledger_file(workshop->ledger, &hearing, symptom, filing, &verdict, error)) &&
        (!done || ledger_mark_minimised(workshop->ledger, bug, error));
    hearing_close(&hearing);
    put_down(workshop);
    return ok;
}

static bool work(Workshop *workshop, bool slow, uint64_t deadline, Error *error) {
    while (clock_nanos() < deadline && take_up(workshop, slow)) {
        Error ignored;
        if (!minimiser_step(workshop->minimiser, &ignored))
            put_down(workshop);
        else if (minimiser_is_done(workshop->minimiser) && !hand_in(workshop, error))
            return false;
    }
    return true;
}

bool workshop_shift(Workshop *workshop, uint64_t worked, Error *error) {
    if (pthread_mutex_trylock(&workshop->lock) != 0)
        return true;
    uint64_t budget = START_NANOS + worked / 100 * SHARE_PERCENT, started = clock_nanos();
    /* Proving a hang takes its whole time at once, which must have been saved up. */
    bool slow = workshop->spent + binary_hang_ms(workshop->target) * NANOS_PER_MILLI < budget;
    bool ok = true;
    if (workshop->spent < budget && take_up(workshop, slow)) {
        ok = work(workshop, slow, started + SHIFT_NANOS, error);
        workshop->spent += clock_nanos() - started;
    }
    pthread_mutex_unlock(&workshop->lock);
    return ok;
}

bool workshop_finish(Workshop *workshop, uint64_t deadline, Error *error) {
    pthread_mutex_lock(&workshop->lock);
    bool ok = work(workshop, true, deadline, error);
    Error ignored;
    if (ok && workshop->minimiser && !diagnosis_wanders(workshop->bug.kind) &&
        minimiser_settle(workshop->minimiser, &ignored))
        ok = hand_in(workshop, error);
    put_down(workshop);
    pthread_mutex_unlock(&workshop->lock);
    return ok;
}
