/* Runs inputs in fresh processes of one build, and says which bugs they show. */
#ifndef MIRAGE_DIAGNOSIS_DIAGNOSER_H
#define MIRAGE_DIAGNOSIS_DIAGNOSER_H

#include "diagnosis/binary.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/leaks.h"
#include "diagnosis/stack.h"

typedef struct Symptom {
    Diagnosis diagnosis;
    size_t leak;    /* its index, if the run has leaks */
    uint32_t stack; /* `diagnosis_hash_stack` of where the run failed */
} Symptom;

/* One run, and the bugs that it shows: none, one, or a leak for each place. Starts as `{0}`. */
typedef struct Diagnosed {
    FreshRun run;
    LeakList leaks;
    bool has_cause;
    FreshRun cause; /* a run that faulted where the memory was damaged */
    FailureKind cause_kind;
    LIST(Symptom) symptoms;
} Diagnosed;

/* Finds the symptoms of `diagnosed->run`. */
void diagnosed_complete(Diagnosed *diagnosed, Symboliser *symboliser);
void diagnosed_free(Diagnosed *diagnosed);

/* The symptom that is this bug of the same build, or NULL. */
const Symptom *diagnosed_find(const Diagnosed *diagnosed, const Bug *bug);

/* For the run of an old bug's own input: the symptom that is still that bug, or NULL. */
const Symptom *diagnosed_find_old(const Diagnosed *diagnosed, const Bug *old);

/* Whether it shows a bug that is no leak. */
bool diagnosed_has_failure(const Diagnosed *diagnosed);

/* Adds the calls of a symptom to `stack`, and returns their diagnosis. */
Diagnosis diagnosed_stack(const Diagnosed *diagnosed, const Symptom *symptom,
                          Symboliser *symboliser, StackDetail detail, Stack *stack);

/* One thread uses it at a time. */
typedef struct Diagnoser Diagnoser;

/* `symboliser`, and what `binary` points to, must outlive it. Runs get the binary's timeout. */
Diagnoser *diagnoser_open(const Binary *binary, Symboliser *symboliser, SanitizerUse use,
                          Error *error);
void diagnoser_close(Diagnoser *diagnoser);
void diagnoser_set_timeout(Diagnoser *diagnoser, unsigned timeout_ms);

/* Whether it looks for the damage behind a crash, which takes some more runs. At first it does. */
void diagnoser_seek_causes(Diagnoser *diagnoser, bool wanted);

/* Whether runs that are to show this bug need that. */
bool diagnoser_needs_cause(const Bug *bug);

/* Replaces `diagnosed`. `earlier` may be NULL. Fails if the target cannot be run, or if its `stop`
 * is set. */
bool diagnoser_run(Diagnoser *diagnoser, const Sequence *earlier, Bytes input, Diagnosed *diagnosed,
                   Error *error);

/* Looks for the cause of a failure that some other process has shown. */
void diagnoser_explain(Diagnoser *diagnoser, Bytes input, Diagnosed *diagnosed);

#endif
