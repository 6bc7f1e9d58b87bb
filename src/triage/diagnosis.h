/* Says which bug a failed run shows: its kind, its place and its ID. */
#ifndef MIRAGE_TRIAGE_DIAGNOSIS_H
#define MIRAGE_TRIAGE_DIAGNOSIS_H

#include "executor/fresh.h"
#include "store/bug.h"

typedef struct Diagnosis {
    Bug bug;            /* with its ID, kind and place */
    char former_id[64]; /* that Mirage 0.1 gave it, if that differs */
    bool nameless;      /* its place has no symbol */
} Diagnosis;

/* The ID comes from the kind and from names of functions, never from lines or paths, so that it
 * survives a rebuild. Only code without symbols is told apart by address. For a leak, `stack` is
 * that of the allocation. */
Diagnosis diagnose(const FreshRun *run, const Stack *stack);

/* For the diagnosis of an old bug's own input: whether that is still this bug, although its ID may
 * have changed with an address, with chance or with Mirage. */
bool diagnosis_continues(const Diagnosis *diagnosis, const Bug *old);

bool diagnosis_is_leak(const char *kind);
bool diagnosis_is_hang(const char *kind);

/* Whether a limit stops it, and so at any place and at a high cost, as with a hang. */
bool diagnosis_wanders(const char *kind);

#endif
