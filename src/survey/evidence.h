/* Finds out why sites are not passed: their closest operands, the bytes that decide them, and what
 * the phantom can do. */
#ifndef MIRAGE_SURVEY_EVIDENCE_H
#define MIRAGE_SURVEY_EVIDENCE_H

#include "store/phantom_outcomes.h"
#include "survey/frontier.h"
#include "survey/operand_gap.h"

typedef enum BlockerCause {
    CAUSE_UNKNOWN,  /* the taint variant did not get there */
    CAUSE_BYTES,    /* labels lead to the origins */
    CAUSE_INFERRED, /* no label does, but changing the origins changes the operands */
    CAUSE_INDIRECT, /* the operands differ between inputs, or labels mislead; no byte was found */
    CAUSE_UNSTABLE, /* they differ between runs of one input */
    CAUSE_CONSTANT, /* they are the same for every input */
    CAUSE_POINTER   /* a pointer is compared with a fixed one, and no variant records that */
} BlockerCause;

typedef struct Evidence {
    Blocker blocker;
    BlockerCause cause;
    bool phantom_passed;
    bool has_operands; /* the rest is valid */
    OperandValues closest;
    uint32_t outcome; /* the missing one that they are closest to */
    uint32_t input_number;
    Origins origins;   /* in that input */
    uint32_t examined; /* inputs whose operands were seen */
    /* For the shell, or empty: the words of an option that passes the site, or else decides it. */
    char option[128];
    bool option_decides;
} Evidence;

/* Starts as `{0}`; its owner frees `items`. */
typedef LIST(Evidence) EvidenceList;

/* Adds the evidence on the first `count` blockers. */
bool evidence_gather(Survey *survey, const Blocker *blockers, size_t count, PhantomOutcomes *passed,
                     EvidenceList *list, Error *error);

#endif
