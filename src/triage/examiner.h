/* Runs inputs in fresh processes of one build, and says which bugs they show. */
#ifndef MIRAGE_TRIAGE_EXAMINER_H
#define MIRAGE_TRIAGE_EXAMINER_H

#include "triage/binary.h"
#include "triage/diagnosis.h"
#include "triage/leaks.h"
#include "triage/stack.h"

typedef struct Symptom {
    Diagnosis diagnosis;
    size_t leak; /* its index, if the testimony has leaks */
} Symptom;

/* One run, and the bugs that it shows: none, one, or a leak for each place. Starts as `{0}`. */
typedef struct Testimony {
    FreshRun run;
    LeakList leaks;
    LIST(Symptom) symptoms;
} Testimony;

/* Finds the symptoms of `testimony->run`. */
void testimony_diagnose(Testimony *testimony, Symboliser *symboliser);
void testimony_free(Testimony *testimony);

/* The symptom that is this bug, or NULL. */
const Symptom *testimony_find(const Testimony *testimony, const Bug *bug);

/* For the run of an old bug's own input: the symptom that is still that bug, or NULL. */
const Symptom *testimony_find_old(const Testimony *testimony, const Bug *old);

/* Whether it shows a bug that is no leak. */
bool testimony_has_failure(const Testimony *testimony);

void testimony_stack(const Testimony *testimony, const Symptom *symptom, Symboliser *symboliser,
                     StackDetail detail, Stack *stack);

/* One thread uses it at a time. */
typedef struct Examiner Examiner;

/* `symboliser`, and what `binary` points to, must outlive it. Runs get `binary_hang_ms`. */
Examiner *examiner_open(const Binary *binary, Symboliser *symboliser, SanitizerUse use,
                        Error *error);
void examiner_close(Examiner *examiner);
void examiner_set_timeout(Examiner *examiner, unsigned timeout_ms);

/* Replaces `testimony`. Fails if the target cannot be run, or if its `stop` is set. */
bool examiner_run(Examiner *examiner, Bytes input, Testimony *testimony, Error *error);

#endif
