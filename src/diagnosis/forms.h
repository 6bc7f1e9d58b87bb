/* Runs an input in both forms of the source variant, and says which run speaks for it.
 *
 * The checked form alone finds memory errors. It needs more time, memory and stack than the plain
 * one, and so has no say about those. */
#ifndef MIRAGE_DIAGNOSIS_FORMS_H
#define MIRAGE_DIAGNOSIS_FORMS_H

#include "replay/fresh.h"

/* The inputs in question, and where they are run. */
typedef struct FreshRequest {
    Fresh *fresh;
    const Sequence *earlier;
    Bytes input;
    Error *error;
} FreshRequest;

/* Replaces `run` with one in this lane. */
bool forms_run_one(const FreshRequest *request, unsigned lane, unsigned timeout_ms, FreshRun *run);

/* Replaces `run` with the checked form's if only that can show its failure, and otherwise with the
 * plain form's. */
bool forms_run_both(const FreshRequest *request, unsigned timeout_ms, FreshRun *run);

/* A generous limit for one form, if the other has made this run. */
unsigned forms_time_after(const FreshRun *run);

#endif
