/* Rewrites an audited binary so that its probes are right. */
#ifndef MIRAGE_REPAIR_REPAIR_H
#define MIRAGE_REPAIR_REPAIR_H

#include "repair/plan.h"

/* A function that needs repair and stays as it was. */
typedef struct Skip {
    uint32_t function;
    const char *reason;
} Skip;

/* Starts as `{0}`. */
typedef struct Repair {
    Buffer file;
    size_t rewritten;      /* functions */
    size_t added, removed; /* probes */
    LIST(Skip) skipped;
} Repair;

/* The error does not name the file. The caller frees `repair` either way. */
bool repair_run(const Audit *audit, PlanMode mode, Repair *repair, Error *error);
void repair_free(Repair *repair);

#endif
