/* Shares cores among campaigns by what each has found of late. A cost may be in any unit, such as
 * seconds of a core or runs, as long as all are in the same. */
#ifndef MIRAGE_CAMPAIGN_SHARING_H
#define MIRAGE_CAMPAIGN_SHARING_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as `{0}`. The caller keeps the first group up to date. */
typedef struct CoreClaim {
    bool retired;   /* it has no share */
    bool wants;     /* it may be given cores now */
    bool has_begun; /* one that has not comes before all others */
    double age;     /* among those, the youngest is first */
    unsigned cores; /* that it has been given, and until the caller takes them away */

    double spent, recent_gain, recent_cost;
    double credit; /* the cost that it is owed */
} CoreClaim;

/* Notes that one of them has spent `cost`, and gained `gain` by it. */
void sharing_account(CoreClaim *claims, size_t count, size_t index, double cost, double gain);

/* Gives out `cores`, if anybody wants them. One core will cost about `cost` until the next call. */
void sharing_assign(CoreClaim *claims, size_t count, unsigned cores, double cost);

#endif
