#include "solve/solvers.h"

#include "solve/arithmetic.h"
#include "solve/operands.h"

static size_t copy_operands(TaintLog *log, const Goal *goal, Rng *rng, Patch *patches) {
    (void)rng;
    return operands_solve(log, goal, patches);
}

const Solver solver_table[] = {
    {"operands", "writes what a field is compared with into it", copy_operands, false},
    {"arithmetic", "solves conditions on computed values", arithmetic_solve, true},
};

const size_t solver_count = COUNT_OF(solver_table);

size_t solvers_solve(SolverSet set, TaintLog *log, const Goal *goal, Rng *rng, Patch *patches) {
    size_t count = 0;
    for (size_t i = 0; !count && i < solver_count; i++)
        if (set >> i & 1)
            count = solver_table[i].solve(log, goal, rng, patches);
    return count;
}
