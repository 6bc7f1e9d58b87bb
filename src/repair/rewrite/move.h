/* Copies a function to new addresses, with the probes that its plan asks for. */
#ifndef MIRAGE_REPAIR_REWRITE_MOVE_H
#define MIRAGE_REPAIR_REWRITE_MOVE_H

#include "repair/liveness.h"
#include "repair/plan.h"
#include "repair/rewrite/placement.h"
#include "repair/rewrite/probe.h"

/* What all moves share. */
typedef struct Mover {
    const Audit *audit;
    const Liveness *liveness;
    Counters *counters;
    Assembly *assembly;
} Mover;

/* Adds the function's code, whose references are yet to be linked. Returns NULL, or else the reason
 * why it cannot be moved safely, and then leaves all as it was. */
const char *move_function(const Mover *mover, uint32_t function, const FunctionPlan *plan,
                          Placement *placement);

#endif
