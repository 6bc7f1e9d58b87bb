/* Decides which probes to add and which to remove. Knows nothing of how that is done. */
#ifndef MIRAGE_REPAIR_PLAN_H
#define MIRAGE_REPAIR_PLAN_H

#include "audit/result.h"

typedef enum PlanMode {
    PLAN_FULL,   /* exactly one probe in each block: InstruGuard's Algorithm 2 */
    PLAN_MINIMAL /* no blind branch, and no probe that always counts what another does */
} PlanMode;

enum {
    PROBE_INSIDE = 1,  /* a block gets a probe before its first call or probe */
    PROBE_FALLING = 2, /* so does the way from its last instruction to the next block */
};

typedef struct FunctionPlan {
    uint8_t *additions;    /* PROBE_ bits for each block; NULL if the function is not audited */
    bool *deletions;       /* for each instruction */
    size_t added, removed; /* probes */
} FunctionPlan;

typedef struct Plan {
    FunctionPlan *functions; /* one for each of the code's */
    size_t count, added;
} Plan;

Plan plan_make(const Audit *audit, PlanMode mode);
void plan_free(Plan *plan);

#endif
