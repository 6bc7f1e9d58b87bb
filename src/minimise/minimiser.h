/* Makes a bug's input smaller while it stays the same bug, in short steps.
 *
 * It first hurries: it believes an executor's run that fails in a familiar place, and gives a hang
 * a fraction of its time. If a fresh process then disagrees, it goes on carefully from the last
 * input that is proven. One thread uses it at a time. */
#ifndef MIRAGE_MINIMISE_MINIMISER_H
#define MIRAGE_MINIMISE_MINIMISER_H

#include "diagnosis/diagnoser.h"

typedef struct Minimiser Minimiser;

/* After `earlier`, which may be NULL, `input` shows `bug`, as often as that says. `symboliser`, and
 * what `binary` points to, must outlive the minimiser. */
Minimiser *minimiser_start(const Binary *binary, Symboliser *symboliser, const Bug *bug,
                           const Sequence *earlier, Bytes input, Error *error);
void minimiser_stop(Minimiser *minimiser);

/* Sets `is_fit` unless an input that shows the bug as `observed` must not be the result. */
typedef bool MinimiserCondition(void *context, const Sequence *earlier, Bytes input,
                                const DiagnosedRun *diagnosed, const ObservedBug *observed,
                                bool *is_fit, Error *error);

void minimiser_require(Minimiser *minimiser, MinimiserCondition *condition, void *context);

bool minimiser_is_done(const Minimiser *minimiser);
/* Whether it has tried to do without each option, which comes first. */
bool minimiser_has_removed_parts(const Minimiser *minimiser);
/* Tries at least one input, and at most `most`. */
bool minimiser_step(Minimiser *minimiser, uint64_t most, Error *error);

/* For stopping early: proves what has been gained so far, if it can. */
bool minimiser_settle(Minimiser *minimiser, Error *error);

/* The smallest input that a fresh process has shown to be the bug. */
Bytes minimiser_result(const Minimiser *minimiser);

const Sequence *minimiser_earlier(const Minimiser *minimiser);

/* That process's run, for the caller to free. It has no observed bug if the result is the first
 * input.
 */
DiagnosedRun minimiser_take_proof(Minimiser *minimiser);

/* For a display: the size that it has come down to, proven or not, and the inputs tried. */
size_t minimiser_size(const Minimiser *minimiser);
uint64_t minimiser_runs(const Minimiser *minimiser);

#endif
