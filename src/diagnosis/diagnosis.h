/* Says which bug a failed run shows: its kind, its place and its fingerprint. */
#ifndef MIRAGE_DIAGNOSIS_DIAGNOSIS_H
#define MIRAGE_DIAGNOSIS_DIAGNOSIS_H

#include "diagnosis/classify.h"
#include "store/bugs/bug.h"

typedef struct Diagnosis {
    Bug bug; /* with its kind, place and fingerprint, and the ID that follows from those */
    FailureKind kind;
    char coarse_id[64];  /* of its kind and three functions alone, as release 0.1.0 gave it */
    char shown_kind[48]; /* the kind that the run itself showed, which damage may have caused */
    size_t place;        /* the index of the call at which it is, or that of none */
    bool nameless;       /* that has no symbol */
} Diagnosis;

/* The signature comes from the kind and from names of functions, never from lines or paths, so that
 * it survives a rebuild. The ID adds the source text of the failing line, where that can be read.
 * Only code without symbols is told apart by address. `stack` is that of `run`, or for a leak that
 * of the allocation; it gets the line that the kind names. */
Diagnosis diagnose(const FreshRun *run, const FailureKind *kind, Stack *stack);

/* For the diagnosis of an old bug's own input: whether that is still this bug, although its lines
 * may have changed with an edit, and its signature with an address, with chance or with Mirage. */
bool diagnosis_continues(const Diagnosis *diagnosis, const Bug *old);

/* Of the target's own calls, innermost first, so that two ways to one fault differ. */
uint32_t diagnosis_hash_stack(const Stack *stack);

#endif
