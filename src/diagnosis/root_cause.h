/* Finds the damage to memory behind a crash that no check or sanitizer explains, as in code that
 * mirage-cc did not build. One overflow may end in any number of ways, so the input is run again on
 * a heap with guard pages, where the damage itself faults. One thread uses it at a time. */
#ifndef MIRAGE_DIAGNOSIS_ROOT_CAUSE_H
#define MIRAGE_DIAGNOSIS_ROOT_CAUSE_H

#include "diagnosis/binary.h"
#include "diagnosis/classify.h"

typedef struct RootCauseFinder RootCauseFinder;

/* Both must outlive the finder. */
RootCauseFinder *root_cause_finder_new(const Binary *binary, const ExecutorOptions *options);
void root_cause_finder_free(RootCauseFinder *finder);

/* For `failure`, a fresh run of these inputs. Returns true if it has found a cause, and then the
 * caller frees `cause`, whose frames are where the damage is done. */
bool root_cause_find(RootCauseFinder *finder, const Sequence *earlier, Bytes input,
                     const FreshRun *failure, FreshRun *cause, FailureKind *kind);

#endif
