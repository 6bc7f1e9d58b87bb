#include "solve/flip.h"

#include "taintlog/compares.h"

#define MAX_GROWTH 256U

bool flip_solve(SolverSet solvers, TaintLog *log, Goal goal, Rng *rng, Buffer *flipped) {
    Patch patches[GOAL_MAX_PATCHES];
    goal.max_length = MIN(log->input.size + MAX_GROWTH, MIRAGE_MAX_INPUT);
    if (!solvers_solve(solvers, log, &goal, rng, patches))
        return false;
    patch_apply(&patches[0], buffer_bytes(&log->input), flipped);
    return true;
}

bool flip_is_possible(const TaintLog *log, const Site *site, const MirageCompare *compare) {
    return !compare->hoisted && site->outcomes > 1 && compare_labelled(log, compare, site);
}

uint32_t flip_other_outcome(const Site *site, const MirageCompare *compare, Rng *rng) {
    uint32_t outcome = (uint32_t)rng_below(rng, site->outcomes - 1);
    return outcome + (outcome >= compare->outcome);
}
