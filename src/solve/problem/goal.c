#include "solve/problem/goal.h"

static bool describe(const void *sites, uint32_t number, Goal *goal) {
    const Program *program = sites;
    if (number >= program->sites.count || !program->sites.items[number].outcomes)
        return false;
    const Site *site = &program->sites.items[number];
    bool choice = site->kind == MIRAGE_SITE_SWITCH;
    goal->kind = site->kind;
    goal->predicate = site->predicate;
    goal->bits = site->bits;
    goal->cases = choice ? site->constants : NULL;
    goal->case_count = choice ? site->outcomes - 1 : 0;
    return true;
}

Goal goal_of_compare(const Program *program, const MirageCompare *compare, uint32_t outcome) {
    Goal goal = {.compare = compare, .outcome = outcome, .describe = describe, .sites = program};
    describe(program, compare->site, &goal);
    return goal;
}
