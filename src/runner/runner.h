/* Batches what the stages propose, runs it as a plan says, keeps what the source variant finds new,
 * and does the accounts. Only the source judges: what looks new or fails in the phantom is run
 * there again. Every function but `runner_interrupt` is for one thread. */
#ifndef MIRAGE_RUNNER_RUNNER_H
#define MIRAGE_RUNNER_RUNNER_H

#include "corpus/donors.h"
#include "coverage/coverage.h"
#include "runner/crashes.h"
#include "runner/run_plan.h"
#include "runner/run_sink.h"
#include "schedule/timeout.h"
#include "taintlog/log.h"

typedef struct Runner Runner;

/* The account of seeds, of other workers' entries, and of runs that no stage has asked for. */
#define SEEDS_ACCOUNT "seeds"
/* That of all runs of a restart. Its finds are those that were new to the main search. */
#define RESTART_ACCOUNT "restart"
#define MAX_ACCOUNTS 64U

/* Runs an executor's batch, as `executor_run` does. */
typedef bool RunBatch(void *context, MirageVariant variant, unsigned reports, const Run **runs,
                      size_t *count, Error *error);

typedef struct RunnerOptions {
    size_t max_input;
    InputForm form;
    unsigned timeout_ms;   /* the most that a run ever gets */
    unsigned index, count; /* among the campaign's workers */
    bool repeatable;       /* let nothing depend on the time */
    bool tables, donors;   /* whether tables' values count as coverage, and donors are kept */
    RunBatch *run_batch;   /* which may rewrite the inputs on their way to the target */
    void *run_context;
    RunSink sink;
    struct Aim *aim;                    /* or NULL */
    struct KnownOptions *known_options; /* or NULL; every input is tidied by these */
    /* What it shares with other workers. Each may be NULL. */
    InputSpace *inputs;
    BytePool *traces;
    struct SharedProgram *program;
} RunnerOptions;

typedef struct StageStats {
    const char *account;
    uint64_t runs, nanos;
    uint64_t finds;     /* entries that it added to the corpus */
    uint64_t new_edges; /* that those were the first to cover */
} StageStats;

typedef struct RunnerStats {
    uint64_t runs;   /* of all variants */
    uint64_t passed; /* runs of the source variant that ended well */
    uint64_t phantom_runs, phantom_faulted_runs;
    uint64_t taint_runs, taint_nanos;
    StageStats
        stages[MAX_ACCOUNTS]; /* in the order of first use, which starts with SEEDS_ACCOUNT */
    size_t stage_count;
} RunnerStats;

/* Who found an input. Its finder studies an entry, and the workers divide the seeds. */
typedef enum EntryFinder {
    FINDER_SELF,
    FINDER_OTHER,
    FINDER_NONE
} EntryFinder;

/* For the worker. */

/* The executor must outlive the runner. */
Runner *runner_start(Executor *executor, const RunnerOptions *options, Error *error);
void runner_stop(Runner *runner);
void runner_interrupt(Runner *runner);
bool runner_is_interrupted(const Runner *runner);
void runner_limit_runs(Runner *runner, uint64_t runs);
void runner_set_timeout(Runner *runner, unsigned usual_ms);
/* From now on, inputs that look like known failures may be refused. */
void runner_end_seeding(Runner *runner);
/* Takes back the extra time that `runner_expect` has given. */
void runner_begin_turn(Runner *runner);
/* As `runner_add`. */
void runner_add_from(Runner *runner, Bytes input, EntryFinder finder);
/* Runs an input that is known to take `ms`, and keeps it if it has a new edge. */
void runner_run_slow(Runner *runner, Bytes input, unsigned ms);
Spending runner_spending(const Runner *runner);

/* Between these two calls the runner has the coverage, the corpus and the donors of a restart,
 * which are empty at first. The main search still judges every run, and keeps what is new to it. */
void runner_enter_restart(Runner *runner);
void runner_leave_restart(Runner *runner);
/* Frees those, once the restart has been left. The next one is empty again. */
void runner_end_restart(Runner *runner);
/* The worth of the main search's entries and crashes, whichever search has found them. */
double runner_main_reward(const Runner *runner);

/* What the runs have shown. The pointers last as long as the search that they belong to. */

const Program *runner_program(const Runner *runner);
/* Adds the paths of the program and of its libraries that have probes. */
void runner_add_modules(const Runner *runner, PathList *paths);
Coverage *runner_coverage(const Runner *runner);
Corpus *runner_corpus(const Runner *runner);
Donors *runner_donors(const Runner *runner); /* may be NULL */
Crashes *runner_crashes(Runner *runner);
MirageStateArea *runner_states(const Runner *runner); /* shared with the target */
TaintLog *runner_log(Runner *runner);                 /* of the last taint run */
const RunnerStats *runner_stats(const Runner *runner);
Error *runner_error(Runner *runner); /* once it has a message, nothing more is run */

/* This worker's entries with new edges that have not been taken yet. The newest comes first. */
bool runner_has_fresh(const Runner *runner);
Entry *runner_take_fresh(Runner *runner);
/* Likewise the failing inputs that reached code that no entry does. The caller frees the buffer. */
bool runner_has_failing(const Runner *runner);
Buffer runner_take_failing(Runner *runner);

/* The worth of all finds so far. A stage adds to it for progress that no coverage shows. */
double runner_reward(const Runner *runner);
void runner_add_reward(Runner *runner, double reward);

/* The scheduler's clock, which in a repeatable campaign counts runs and hits. */
uint64_t runner_now(const Runner *runner);
uint64_t runner_cost(const Runner *runner, const Run *run);
unsigned runner_timeout_ms(const Runner *runner);
size_t runner_max_input(const Runner *runner);
InputForm runner_input_form(const Runner *runner);
struct KnownOptions *runner_known_options(const Runner *runner);

/* The trace of a run, or none if the target has scribbled over it. */
Trace runner_trace(const Runner *runner, const Run *run);

/* For the stages. */

/* False once the runs are used up, or after an interrupt or a failure. Inputs are then dropped. */
bool runner_can_run(const Runner *runner);

/* Gives the rest of the turn the time that mutants of `entry` need. Returns false if the entry is
 * slow and there is no time for that now. */
bool runner_expect(Runner *runner, const Entry *entry);
/* The same for an input that is no entry, though never more than TIMEOUT_FIRST_MS. */
void runner_expect_nanos(Runner *runner, uint64_t nanos);

/* From now on, proposals and mutants are sealed as streams/sealer.h says. Their parent is the last
 * entry that was expected, input that was tainted, or parent that was set. */
void runner_start_sealing(Runner *runner);
void runner_set_parent(Runner *runner, Bytes parent);
/* For a mutant that is kept for later, added or tainted. */
void runner_seal(Runner *runner, Buffer *mutant);

/* Finishes the work of the last plan, and follows this one, of the source or the phantom. */
void runner_use(Runner *runner, RunPlan plan);

/* Queues an input, unless it is too long. Runs the queue when that is full. */
void runner_add(Runner *runner, Bytes input);
/* The same for a new input that a stage has aimed, unless it looks like yet another failure, or too
 * many runs of this plan had to be stopped. */
void runner_propose(Runner *runner, Bytes input);
/* The same for one that is made from a failing input, and so is bound to look like a failure. */
void runner_propose_risky(Runner *runner, Bytes input);

/* For an aimed campaign. Has the rest of the turn judge every trace for new paths through the
 * change, which makes runs slower. */
void runner_trace_all(Runner *runner);
/* Runs an input, and makes it an entry even if its trace is not new. */
void runner_keep(Runner *runner, Bytes input);

/* Room for a random mutant, which is made in place. NULL if the batch is full. */
uint8_t *runner_reserve(Runner *runner, size_t capacity);
/* Whether the mutant is worth its risk of failing. One that is must be committed. */
bool runner_admits(Runner *runner, Bytes mutant);
void runner_commit(Runner *runner, size_t size);

/* Runs the queue. Too many stopped runs end a batch of proposals or mutants early. */
BatchResult runner_run(Runner *runner, unsigned reports);

/* Runs the queue, and then one input in the taint variant with the controls of `plan`, on the
 * current account. Returns whether the log is now that input's. It has only the program's sites. */
bool runner_taint(Runner *runner, Bytes input, RunPlan plan);

#endif
