/* Tells from a trace whether the target's parser accepted the input. It learns that from pairs of
 * runs, of an ordinary input and of the same with a stray lexeme: one counter parts
 * the two best, such as the first after the parser, or one in the report of a syntax error. */
#ifndef MIRAGE_PHRASES_LEARN_GRADER_H
#define MIRAGE_PHRASES_LEARN_GRADER_H

#include "base/memory.h"
#include "coverage/trace.h"

#include <stdbool.h>

typedef enum Grade {
    GRADE_REJECTED,
    GRADE_FAILED, /* it was parsed, and then had an error */
    GRADE_CLEAN
} Grade;

typedef struct CounterTally {
    uint16_t ordinary, broken; /* runs that hit it */
    bool in_model;
} CounterTally;

/* Starts as `{0}`, and then calls everything clean. */
typedef struct Grader {
    LIST(CounterTally) tallies; /* by counter */
    unsigned pairs;             /* that those stand for */
    uint32_t sign, error;       /* counters plus 1, or 0 */
    bool sign_rejects;          /* or else it is the sign of acceptance */
    unsigned version;           /* rises whenever a grade may have changed */
} Grader;

void grader_free(Grader *grader);

/* Takes the trace of an input that is thought to have no error, such as a seed. */
void grader_add_model(Grader *grader, Trace trace);
void grader_add_pair(Grader *grader, Trace ordinary, Trace broken);
/* Chooses the counters anew. Takes time linear in those of the program. */
void grader_decide(Grader *grader);

/* How often a trace hits a counter. */
unsigned trace_count(Trace trace, uint32_t counter);

Grade grader_grade(const Grader *grader, Trace trace);

#endif
