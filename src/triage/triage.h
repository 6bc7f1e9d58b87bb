/* Confirms findings in fresh processes, and keeps one bug for each cause with its smallest input.
 * It has no thread: the workers lend it theirs, for a bounded share of their time. Safe to use from
 * many threads at once. */
#ifndef MIRAGE_TRIAGE_TRIAGE_H
#define MIRAGE_TRIAGE_TRIAGE_H

#include "base/buffer_list.h"
#include "baseline/baseline.h"
#include "replay/early_failures.h"
#include "store/bugs/bug.h"
#include "triage/pending_findings.h"

typedef struct Triage Triage;

/* What these point to must outlive the triage. */
typedef struct TriageOptions {
    Binary target;
    Binary check;             /* may be one that does not exist */
    const PathList *ignored;  /* --ignore-bug; may be NULL */
    const Baseline *baseline; /* NULL without --base */
    BufferList good_files;    /* with @@options: a few that the target is likely to accept */
    unsigned workers;
} TriageOptions;

typedef struct TriageCounts {
    uint64_t findings;
    uint64_t unconfirmed; /* crashes that no fresh process repeated */
    uint64_t pending;     /* findings in new places that have yet to be tried */
    uint64_t check_runs;  /* of the build of --check, and in search of leaks */
} TriageCounts;

/* Starts from the bugs and the pending findings that `store` has. */
Triage *triage_start(const TriageOptions *options, Store *store, Error *error);
void triage_free(Triage *triage);

/* Whether any of those bugs has yet to be rechecked. Until none has, findings wait. */
bool triage_needs_recheck(const Triage *triage);

/* Runs the next such bug's input, and marks the bug as gone if it no longer shows. For one thread.
 */
bool triage_recheck(Triage *triage, Error *error);

/* Takes note of a finding, and confirms it at once if that is worth the time. */
bool triage_submit(Triage *triage, FailedRun failed_run, Error *error);

/* Takes note that the search has found an entry, and so is worth more than a timeout for now. */
void triage_note_entry(Triage *triage);

/* Takes note of a failure from before the campaign, and returns at once. */
void triage_add_early(Triage *triage, const EarlyFailure *failure);

/* Sets `advice` if a crash cannot be judged until the user permits something, and `warning` if a
 * server has failed only with the stand-in for its socket. */
void triage_advise(const Triage *triage, Error *advice, Error *warning);

/* Replaces `input` with one that a worker's timeout stopped, and that ends well after `nanos`.
 * Returns false, cheaply, if there is none. */
bool triage_take_slow(Triage *triage, Buffer *input, uint64_t *nanos);

/* The places of ignored or old memory errors, which should not keep runs from what lies behind
 * them. */
Tolerated triage_tolerated(Triage *triage);

/* An input that crashed only because containment denied the target something, or NULL. */
const Buffer *triage_denied_input(const Triage *triage);

/* Whether a crash has not recurred, for which more of the earlier runs may be the reason. */
bool triage_wants_history(const Triage *triage);

/* Takes note of an input that somebody else says is a bug, and returns at once: false if there is
 * no room for it now. It is forgotten unless it fails here too. */
bool triage_propose(Triage *triage, Bytes input);

/* Takes note of an entry on which the base fails, and may save it as a fixed bug. */
bool triage_note_base_failure(Triage *triage, Bytes input, Error *error);

/* Confirms a finding that had to wait, or minimises for a moment, if there is time by now. Cheap
 * otherwise. */
bool triage_catch_up(Triage *triage, Error *error);

/* For when the seeds have run: confirms the findings in new places, whatever their cost, but
 * begins none after `nanos`. */
bool triage_confirm_seeds_within(Triage *triage, uint64_t nanos, Error *error);

/* For when the workers have stopped: confirms and minimises what is left. That takes a few seconds
 * if the campaign's time is up, and up to a minute if not; but a campaign that has no bug yet goes
 * on until every finding in a new place has been tried. */
bool triage_wind_up(Triage *triage, bool time_is_up, Error *error);

/* A user is waiting: makes all of the above return within milliseconds, now and later. */
void triage_interrupt(Triage *triage);

/* Last of all, even after an interruption: gives the crashes that are still waiting a moment. */
bool triage_finish(Triage *triage, Error *error);

/* Whether any bug that fails the campaign, new or old, has shown itself since the start. */
bool triage_has_confirmed(const Triage *triage);

TriageCounts triage_counts(Triage *triage);

/* Replaces `bugs` with a copy of all. Each keeps its index, and new ones come last. */
void triage_list(Triage *triage, BugList *bugs);

/* For the checkers. The builds in these options obey `triage_interrupt`. */
const TriageOptions *triage_options(const Triage *triage);
struct Symboliser *triage_symboliser(const Triage *triage);
void triage_count_checks(Triage *triage, size_t runs);

#endif
