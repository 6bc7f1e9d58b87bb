/* Makes a few fresh runs of a target, and tells where containment stood in the way of each. */
#ifndef MIRAGE_REPLAY_TRIAL_RUNS_H
#define MIRAGE_REPLAY_TRIAL_RUNS_H

#include "containment/denials.h"
#include "replay/early_failures.h"

#define TRIAL_MAX_RUNS 16U

/* Starts as `{0}`. The sets have a bit for each input. A start that fails is a failed first run. */
typedef struct TrialRuns {
    Denials denials;
    unsigned finished; /* the runs that broke no limit, and so show what the target does */
    unsigned succeeded, crashed;
    unsigned endings[TRIAL_MAX_RUNS]; /* equal for runs that ended in the same way */
    PathList leftovers;               /* real temporary files that every run may find removed */
    bool started;
} TrialRuns;

/* Replaces `trial`. It stops early after a run that breaks a limit, or if the runs take long. What
 * the target makes in real temporary folders is removed. Crashes are added to `failures`, and so is
 * any failure of the last input. */
void trial_runs_make(TrialRuns *trial, const ExecutorOptions *options, const Bytes *inputs,
                     size_t count, EarlyFailures *failures);

/* Whether there are finished runs that met the denial, and they all failed in one way. */
bool trial_runs_all_failed(const TrialRuns *trial, const Denial *denial);

void trial_runs_free(TrialRuns *trial);

#endif
