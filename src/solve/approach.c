#include "solve/approach.h"

#include "solve/methods/explore.h"

#define MAX_NODES 192U
/* Enough to bisect a few wide fields under their guards. */
#define MAX_FUEL 40000

bool approach_solve(TaintLog *log, const Goal *goal, Rng *rng, Patch *patch) {
    Patch patches[GOAL_MAX_PATCHES];
    Problem problem;
    problem_begin(&problem, log, goal, rng, patches);
    problem.trial->fuel = MAX_FUEL;
    Fields fields;
    fields.count = 0;
    if (condition_of_goal(problem.trial, goal, MAX_NODES, &problem.wanted))
        fields_add(&fields, problem.trial, &problem.wanted);
    if (fields.count)
        explore_descent(&problem, &fields, true);
    bool nearer = fields.count && problem_offer(&problem, (Flaws){0}, NULL);
    if (nearer)
        patch_copy(patch, &patches[0]);
    problem_end(&problem);
    return nearer;
}
