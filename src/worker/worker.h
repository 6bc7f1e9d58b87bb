/* One core's loop: runs the seeds and what others have found, and gives the stages their turns. */
#ifndef MIRAGE_WORKER_WORKER_H
#define MIRAGE_WORKER_WORKER_H

#include "checker/checker.h"
#include "cluster/team.h"
#include "exchange/exchange.h"
#include "executor/executor.h"
#include "mutate/dictionary.h"
#include "runner/runner.h"
#include "stages/techniques.h"

typedef struct Worker Worker;

/* What these point to must outlive the worker. */
typedef struct WorkerOptions {
    ExecutorOptions executor;
    bool calibrate_timeout; /* lower `executor.timeout_ms` to suit the seeds */
    unsigned index, count;  /* among the campaign's workers */
    uint64_t seed;
    bool repeatable; /* let nothing depend on the time */
    TechniqueSet without;
    int phantom_share; /* percent of the time, or -1 to go by yield */
    const Dictionary *dictionary;
    const PathList *mutators;                 /* AFL++'s libraries; may be NULL */
    Checker *checker;                         /* may be NULL */
    Team *team;                               /* of a cluster, or NULL */
    struct Aim *aim;                          /* may be NULL */
    const struct KnownOptions *known_options; /* from which it starts, or NULL without @@options */
    struct SharedProgram *program;            /* may be NULL */
} WorkerOptions;

typedef struct WorkerStats {
    RunnerStats runner;
    size_t edges, edges_total, edges_unstable;
    size_t seeds_run;
    size_t sites, sites_hoisted;
    size_t donors;
    TransplantCounts transplants;
    uint64_t outgrown; /* see executor_outgrown */
    unsigned timeout_ms;
    bool seeded;               /* every seed has been run */
    const char *executor;      /* a constant string */
    char fallback_reason[256]; /* why snapshot gave way to fork, or empty */
} WorkerStats;

/* Every function but `worker_interrupt` is called on the worker's own thread. */
Worker *worker_start(const WorkerOptions *options, Exchange *exchange, Error *error);
void worker_stop(Worker *worker);

/* Works for some milliseconds, and never past `run_limit` runs in all. Seeds come first and are run
 * whatever the limit. Returns false if the campaign cannot go on. */
bool worker_step(Worker *worker, uint64_t run_limit, Error *error);

/* Makes the current step, and any later one, end within milliseconds. */
void worker_interrupt(Worker *worker);

/* Notes in the output folder which entries reach which functions, for a later campaign's aim. */
void worker_save_reach(const Worker *worker, Store *store);

/* Lists there the options that it has learnt, if the target has @@options. */
void worker_save_options(const Worker *worker, Store *store);

const WorkerStats *worker_stats(Worker *worker);

#endif
