/* Names the kind of a failure, from its signal and from what the target said. */
#ifndef MIRAGE_DIAGNOSIS_CLASSIFY_H
#define MIRAGE_DIAGNOSIS_CLASSIFY_H

#include "diagnosis/kinds.h"
#include "replay/fresh.h"

/* All its text is printable. */
typedef struct FailureKind {
    char name[48];    /* fit for a path */
    char detail[256]; /* what sets it apart from others of its name: a check, a type, an access */
    unsigned line;    /* that its message names, or 0 */
    bool by_sanitizer, by_checks;
} FailureKind;

FailureKind classify_run(const FreshRun *run);

#endif
