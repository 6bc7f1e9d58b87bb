/* Runs what the stages propose, keeps what the source variant finds new, and does the accounts. */
#ifndef MIRAGE_WORKER_RUNNER_H
#define MIRAGE_WORKER_RUNNER_H

#include "corpus/corpus.h"
#include "corpus/donors.h"
#include "coverage/coverage.h"
#include "schedule/timeout.h"
#include "taintlog/log.h"
#include "worker/failed_edges.h"
#include "worker/failure_filter.h"
#include "worker/worker.h"

#include <stdatomic.h>

/* The ways to run an input. Only the source judges: what looks new or fails in another lane is
 * run there again. */
typedef enum Lane {
    LANE_SOURCE,
    LANE_PHANTOM,
    LANE_FORCED /* the phantom, passing the sites of `forced`; what looks new becomes a suspect */
} Lane;

/* The least that a find with a new edge is worth, and what any other is. */
#define EDGE_REWARD 1.0F
#define FEATURE_REWARD 0.1F

/* What one run brought. */
typedef struct Find {
    Entry *entry; /* that it became, or NULL */
    float reward;
} Find;

/* Others may read all of it, and write what says so. */
typedef struct Runner {
    Executor *executor;
    FailureFilter *filter;
    Program program;
    Coverage *coverage;
    Corpus *corpus;
    Donors *donors;        /* NULL without the phantom */
    struct Custom *custom; /* NULL without custom mutators */
    WorkerStats stats;

    uint64_t run_limit;      /* written by the worker */
    atomic_bool interrupted; /* written by any thread */
    Error error;             /* once it has a message, nothing more is run */
    double reward;           /* the worth of all finds so far */
    Spending spending;
    unsigned timeout_ms; /* for this turn's inputs if not 0, whatever that costs; written by the
                            worker */
    FailedEdges failed_edges;

    size_t first_watched,
        end_watched; /* the sites that the phantom's lane scores; written by its stage */
    LIST(uint32_t)
    sloped; /* sites that either lane of the phantom measures; written by the climb */
    LIST(uint32_t) forced; /* sites; written by whoever finds checksums */
    LIST(Buffer) suspects; /* taken, and freed, by whoever repairs them */
    LIST(Entry *) fresh;   /* this worker's entries with new edges; taken by whoever studies them */

    /* Private. */
    const WorkerOptions *options;
    Exchange *exchange;
    Feature stage;
    Lane lane;
    size_t module_count, queued;
    bool runs_whole;                  /* the queue has an input that may not be dropped */
    unsigned stops;                   /* runs that had to be stopped since the last switch */
    uint64_t stage_start, wary_until; /* the latter counts runs */
    unsigned slow_timeout_ms;         /* while this turn works on a slow entry */
    Budget slow_budget;
    uint64_t first_call_nanos; /* the least that a process's first run has taken, or 0 */
    uint64_t last_edge;        /* the time spent on runs when the last edge was found */
    int finders[EXECUTOR_MAX_BATCH];
    Find finds[EXECUTOR_MAX_BATCH];
    LIST(Buffer) nominees;
    Map suspicions;
} Runner;

/* The results of one batch, valid until the next input is added. */
typedef struct Batch {
    const Run *runs;
    const Find *finds;
    size_t count;
} Batch;

bool runner_start(Runner *runner, const WorkerOptions *options, Exchange *exchange, Error *error);
void runner_stop(Runner *runner);

/* False once the runs are used up, or after an interrupt or a failure. Inputs are then dropped. */
bool runner_can_run(const Runner *runner);

/* The scheduler's clock, which in a repeatable campaign counts runs and hits. */
uint64_t runner_now(const Runner *runner);
uint64_t runner_cost(const Runner *runner, const Run *run);

/* For the start of a turn, which gets the usual timeout. */
void runner_begin_turn(Runner *runner);

/* Gives the rest of the turn the time that mutants of `entry` need. Returns false if the entry is
 * slow and there is no time for that now. */
bool runner_expect(Runner *runner, const Entry *entry);

/* Runs what is queued. From then on inputs take `lane`, and time and finds count for `stage`. */
void runner_switch(Runner *runner, Feature stage, Lane lane);

/* Queues an input, unless it is too long. Runs the queue when that is full. */
void runner_add(Runner *runner, Bytes input);
/* The same for a new input that a stage has aimed, unless it looks like yet another failure, or too
 * many runs since the last switch had to be stopped. */
void runner_propose(Runner *runner, Bytes input);
/* The same for one that is made from a failing input, and so is bound to look like a failure. */
void runner_propose_risky(Runner *runner, Bytes input);
/* The same for an input from the exchange. */
void runner_add_offer(Runner *runner, Offer offer);

/* Runs an input that is known to take `ms`, and keeps it if it has a new edge. */
void runner_run_slow(Runner *runner, Bytes input, unsigned ms);

/* For inputs that are made in place, and whose results the caller wants. Returns NULL if the
 * batch is full. Too many stopped runs end their batch early. */
uint8_t *runner_reserve(Runner *runner, size_t capacity);
void runner_commit(Runner *runner, size_t size);
Batch runner_run(Runner *runner, unsigned reports);

/* The trace of a run, or none if the target has scribbled over it. */
Trace runner_trace(const Runner *runner, const Run *run);

/* Runs what is queued and then one input of the taint variant, and loads its log. Returns false if
 * there is none. */
bool runner_taint(Runner *runner, Bytes input, bool operands_only, TaintLog *log);

/* Sets or clears a bit in the control bytes of some sites. */
void runner_control(Runner *runner, const uint32_t *sites, size_t count, uint8_t bit, bool set);

#endif
