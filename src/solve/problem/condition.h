/* A relation that two terms should have, and the values of one that would bring it about. */
#ifndef MIRAGE_SOLVE_PROBLEM_CONDITION_H
#define MIRAGE_SOLVE_PROBLEM_CONDITION_H

#include "solve/expr/trial.h"
#include "solve/problem/goal.h"
#include "solve/problem/value_search.h"

typedef struct Condition {
    TermId sides[2];
    TermId difference; /* for an equality of sides that share bytes: their XOR. Else 0. */
    uint8_t relations; /* those that meet it, as in a predicate */
    uint8_t bits;
    Order order;
    const uint64_t *cases; /* for a switch's default: the left side must be none of them */
    size_t case_count;
} Condition;

/* That of a goal at any site but a memory site, with up to `limit` nodes for each side. Returns
 * false if the goal makes no sense. */
bool condition_of_goal(Trial *trial, const Goal *goal, uint32_t limit, Condition *condition);

/* That a MIRAGE_OP_COMPARE has this value. */
Condition condition_of_term(const Term *term, bool value);

static inline bool condition_is_equality(const Condition *condition) {
    return condition->relations == MIRAGE_EQUAL;
}

bool condition_is_met_by(const Condition *condition, uint64_t left, uint64_t right);

Gap condition_gap(Trial *trial, const Condition *condition);

#define CONDITION_MAX_TARGETS 8U

/* Values of one side that meet the condition while the other stays as it is: that at the boundary,
 * a comfortable one, then fallbacks. With `rng`, a random one comes before them. */
size_t condition_targets(Trial *trial, const Condition *condition, unsigned side, Rng *rng,
                         uint64_t *values);

#endif
