#include "triage/workshop.h"

#include "base/clock.h"
#include "triage/minimiser.h"

#include <pthread.h>

/* What minimising may cost: a sum to start with, and shares of all the work done. */
#define START_NANOS (200 * NANOS_PER_MILLI)
#define QUICK_PERCENT 10U
#define SLOW_PERCENT 5U
#define SHIFT_NANOS (20 * NANOS_PER_MILLI)
/* What the slow bugs get at a campaign's end, in hangs. Some would take minutes, at every end. */
#define LAST_HANGS 3U

/* Bugs that a limit stops have a bench of their own, since one may occupy it for minutes. */
typedef struct Bench {
    bool slow;
    uint64_t spent;
    Minimiser *minimiser; /* NULL between bugs */
    Bug bug;
} Bench;

struct Workshop {
    Ledger *ledger;
    const Store *store;
    Symboliser *symboliser;
    const Binary *target, *check;

    pthread_mutex_t lock; /* for the benches */
    Bench quick, slow;
};

Workshop *workshop_new(Ledger *ledger, const Store *store, Symboliser *symboliser,
                       const Binary *target, const Binary *check) {
    Workshop *workshop = memory_new(1, sizeof *workshop);
    *workshop = (Workshop){.ledger = ledger,
                           .store = store,
                           .symboliser = symboliser,
                           .target = target,
                           .check = check,
                           .slow.slow = true};
    pthread_mutex_init(&workshop->lock, NULL);
    return workshop;
}

static void put_down(Bench *bench) {
    minimiser_stop(bench->minimiser);
    bench->minimiser = NULL;
}

void workshop_free(Workshop *workshop) {
    if (!workshop)
        return;
    put_down(&workshop->quick);
    put_down(&workshop->slow);
    pthread_mutex_destroy(&workshop->lock);
    free(workshop);
}

static const Binary *binary_of(const Workshop *workshop, const Bug *bug) {
    return bug->checked ? workshop->check : workshop->target;
}

/* Passes over a bug that cannot be started on: its input was removed, or the target is being
 * rebuilt. The next campaign tries again. */
static bool take_up(const Workshop *workshop, Bench *bench) {
    Bug *bug = &bench->bug;
    while (!bench->minimiser && ledger_next_to_minimise(workshop->ledger, bench->slow,
                                                        binary_exists(workshop->check), bug)) {
        BugDetails details = {0};
        Error ignored;
        if (bug_load_details(workshop->store, bug->id, &details, &ignored))
            bench->minimiser = minimiser_start(binary_of(workshop, bug), workshop->symboliser, bug,
                                               buffer_bytes(&details.input), &ignored);
        bug_details_free(&details);
    }
    return bench->minimiser != NULL;
}

static bool hand_in(const Workshop *workshop, Bench *bench, Error *error) {
    Minimiser *minimiser = bench->minimiser;
    const Bug *bug = &bench->bug;
    bool done = minimiser_is_done(minimiser);
    Hearing hearing = {.binary = binary_of(workshop, bug),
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
    put_down(bench);
    return ok;
}

static bool work(const Workshop *workshop, Bench *bench, uint64_t deadline, Error *error) {
    while (clock_nanos() < deadline && take_up(workshop, bench)) {
        Error ignored;
        if (!minimiser_step(bench->minimiser, UINT64_MAX, &ignored))
            put_down(bench);
        else if (minimiser_is_done(bench->minimiser) && !hand_in(workshop, bench, error))
            return false;
    }
    return true;
}

static uint64_t hang_nanos(const Workshop *workshop) {
    return binary_hang_ms(workshop->target) * NANOS_PER_MILLI;
}

static bool work_shift(const Workshop *workshop, Bench *bench, uint64_t budget, Error *error) {
    /* Proving a hang takes its whole time at once, which must have been saved up. */
    uint64_t started = clock_nanos(), reserve = bench->slow ? hang_nanos(workshop) : 0;
    if (bench->spent + reserve >= budget || !take_up(workshop, bench))
        return true;
    bool ok = work(workshop, bench, started + SHIFT_NANOS, error);
    bench->spent += clock_nanos() - started;
    return ok;
}

bool workshop_shift(Workshop *workshop, uint64_t worked, Error *error) {
    if (pthread_mutex_trylock(&workshop->lock) != 0)
        return true;
    bool ok =
        work_shift(workshop, &workshop->quick, START_NANOS + worked / 100 * QUICK_PERCENT, error) &&
        work_shift(workshop, &workshop->slow, worked / 100 * SLOW_PERCENT, error);
    pthread_mutex_unlock(&workshop->lock);
    return ok;
}

static bool clear_bench(const Workshop *workshop, Bench *bench, uint64_t until, uint64_t deadline,
                        Error *error) {
    bool ok = work(workshop, bench, MIN(until, deadline), error);
    bool has_time = !bench->slow || clock_nanos() + hang_nanos(workshop) < deadline;
    Error ignored;
    if (ok && bench->minimiser && (!has_time || minimiser_settle(bench->minimiser, &ignored)))
        ok = hand_in(workshop, bench, error);
    put_down(bench);
    return ok;
}

bool workshop_finish(Workshop *workshop, uint64_t deadline, Error *error) {
    pthread_mutex_lock(&workshop->lock);
    bool ok = clear_bench(workshop, &workshop->quick, deadline, deadline, error) &&
              clear_bench(workshop, &workshop->slow,
                          clock_nanos() + LAST_HANGS * hang_nanos(workshop), deadline, error);
    pthread_mutex_unlock(&workshop->lock);
    return ok;
}
