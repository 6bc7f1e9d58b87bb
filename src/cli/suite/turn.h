/* Runs one harness's campaign for a while, in a process of its own. So a harness that waits takes
 * no memory, and its variables and its failures are its own. */
#ifndef MIRAGE_CLI_SUITE_TURN_H
#define MIRAGE_CLI_SUITE_TURN_H

#include "cli/campaign/turn_link.h"
#include "cli/options/options.h"
#include "store/suite.h"

#include <sys/types.h>

typedef struct TurnPlan {
    const char *folder; /* of the harnesses; absolute */
    unsigned workers;
    Setting time_ms, runs;
    bool has_seeded, has_fuzzed, done_with_seeds; /* in an earlier turn */
} TurnPlan;

/* Starts as `{0}`. */
typedef struct HarnessTurn {
    pid_t process; /* or 0 */
    int link, messages;
    Buffer unread; /* of its messages */
    TurnNews news;
    bool interrupted;
} HarnessTurn;

/* `arguments` are the suite's, with its settings taken. The caller must have no other thread. */
bool turn_start(HarnessTurn *turn, Arguments *arguments, const SuiteMember *member,
                const TurnPlan *plan, Error *error);

/* Updates `news`, and adds the lines that it has written for the user. Returns false once the
 * process is gone, and `news.failure` then says if that was in disorder. */
bool turn_poll(HarnessTurn *turn, PathList *lines);

/* Has it end as if its time were up, or as for Ctrl-C. Neither waits. */
void turn_end(const HarnessTurn *turn);
void turn_interrupt(HarnessTurn *turn);

#endif
