/* Sets the phantom up for a batch as a plan says, and reads what it recorded: donors, distances,
 * and the inputs that the source should see. */
#ifndef MIRAGE_RUNNER_PHANTOM_RUNS_H
#define MIRAGE_RUNNER_PHANTOM_RUNS_H

#include "corpus/donors.h"
#include "coverage/coverage.h"
#include "runner/run_plan.h"
#include "runner/run_sink.h"

typedef struct PhantomRuns PhantomRuns;

/* The pointers must outlive the result. Without `donors`, the phantom only passes forced sites. */
PhantomRuns *phantom_runs_new(Executor *executor, const Program *program, const Coverage *coverage,
                              bool donors, RunSink sink);
void phantom_runs_free(PhantomRuns *phantom);

/* May be NULL. */
Donors *phantom_runs_donors(const PhantomRuns *phantom);

/* To be called whenever the program or the coverage has grown. */
void phantom_runs_catch_up(PhantomRuns *phantom);

void phantom_runs_prepare(PhantomRuns *phantom, const RunPlan *plan);

/* Sets the batch's rewards, and copies the inputs that are worth a run of the source to
 * `unconfirmed`. Returns the number of runs in which a hoisted load faulted. */
size_t phantom_runs_judge(PhantomRuns *phantom, const RunPlan *plan, BatchResult batch,
                          BufferList *unconfirmed);

#endif
