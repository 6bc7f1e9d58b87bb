/* Runs inputs in fresh processes of one build, and says which bugs they show. */
#ifndef MIRAGE_DIAGNOSIS_DIAGNOSER_H
#define MIRAGE_DIAGNOSIS_DIAGNOSER_H

#include "diagnosis/binary.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/leaks.h"
#include "diagnosis/symboliser.h"

typedef struct ObservedBug {
    Diagnosis diagnosis;
    size_t leak;    /* its index, if the run has leaks */
    uint32_t stack; /* `diagnosis_hash_stack` of where the run failed */
} ObservedBug;

/* One run, and the bugs that it shows: none, one, or a leak for each place. Starts as `{0}`. */
typedef struct DiagnosedRun {
    FreshRun run;
    LeakList leaks;
    bool has_cause;
    FreshRun cause; /* a run that faulted where the memory was damaged */
    FailureKind cause_kind;
    FreshRun
        plain; /* if `run` shows a memory error: the same without checks, where that is known */
    LIST(ObservedBug) observed_bugs;
} DiagnosedRun;

/* Finds the observed bugs of `diagnosed->run`. */
void diagnosed_complete(DiagnosedRun *diagnosed, Symboliser *symboliser);
void diagnosed_free(DiagnosedRun *diagnosed);

/* The observed bug that is this bug of the same build, or NULL. */
const ObservedBug *diagnosed_find(const DiagnosedRun *diagnosed, const Bug *bug);

/* For the run of an old bug's own input: the observed bug that is still that bug, or NULL. */
const ObservedBug *diagnosed_find_old(const DiagnosedRun *diagnosed, const Bug *old);

/* Whether it shows a bug that is no leak. */
bool diagnosed_has_failure(const DiagnosedRun *diagnosed);

/* Adds the calls of an observed bug to `stack`, and returns their diagnosis. */
Diagnosis diagnosed_stack(const DiagnosedRun *diagnosed, const ObservedBug *observed,
                          Symboliser *symboliser, StackDetail detail, Stack *stack);

/* One thread uses it at a time. */
typedef struct Diagnoser Diagnoser;

/* `symboliser`, and what `binary` points to, must outlive it. Runs get the binary's timeout. */
Diagnoser *diagnoser_open(const Binary *binary, Symboliser *symboliser, SanitizerUse use,
                          Error *error);
void diagnoser_close(Diagnoser *diagnoser);
void diagnoser_set_timeout(Diagnoser *diagnoser, unsigned timeout_ms);

/* Whether it looks for the damage behind a crash, and for the crash that a memory error leads to.
 * That takes some more runs. At first it does. */
void diagnoser_seek_causes(Diagnoser *diagnoser, bool wanted);

/* Whether runs that are to show this bug need that. */
bool diagnoser_needs_cause(const Bug *bug);

/* Replaces `diagnosed`. `earlier` may be NULL. Fails if the target cannot be run, or if its `stop`
 * is set. */
bool diagnoser_run(Diagnoser *diagnoser, const Sequence *earlier, Bytes input,
                   DiagnosedRun *diagnosed, Error *error);

/* Looks for the cause of a failure that some other process has shown. */
void diagnoser_explain(Diagnoser *diagnoser, Bytes input, DiagnosedRun *diagnosed);

#endif
