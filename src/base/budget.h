/* The time that a side task may take: some in hand, and a share of the time worked.
 * All times are nanoseconds on the caller's clock. */
#ifndef MIRAGE_BASE_BUDGET_H
#define MIRAGE_BASE_BUDGET_H

#include "base/memory.h"

#include <stdint.h>

typedef struct Budget {
    int64_t in_hand;      /* falls below 0 once the task lives on its share */
    unsigned thousandths; /* of the time worked */
} Budget;

/* What the task may still take after `worked`. It is negative while the task is in debt. */
static inline int64_t budget_left(Budget budget, uint64_t worked) {
    return budget.in_hand + (int64_t)((__uint128_t)worked * budget.thousandths / 1000);
}

static inline void budget_spend(Budget *budget, uint64_t nanos) {
    budget->in_hand -= (int64_t)nanos;
}

static inline void budget_refund(Budget *budget, uint64_t nanos) {
    budget->in_hand += (int64_t)nanos;
}

/* For a task whose savings or debts are bounded: takes the share of `worked` in hand, as far as the
 * bounds allow. The time worked then counts from 0 again. */
static inline void budget_settle(Budget *budget, uint64_t worked, int64_t least, int64_t most) {
    int64_t left = budget_left(*budget, worked);
    budget->in_hand = MAX(MIN(left, most), least);
}

#endif
