/* Finds the bytes of the input that decide the operands of a logged compare. */
#ifndef MIRAGE_TAINTLOG_ORIGINS_H
#define MIRAGE_TAINTLOG_ORIGINS_H

#include "base/rng.h"
#include "taintlog/log.h"

#define MAX_ORIGINS 64U

/* The parts of the input that decide an operand. */
typedef struct Origins {
    uint32_t offsets[MAX_ORIGINS]; /* rising; an even sample if there are more */
    uint32_t count;
    uint32_t first, last; /* of all of them, if there are any */
    bool length;          /* the input's length is among them */
    bool text;            /* they were parsed as a number */
} Origins;

enum {
    SIDE_LEFT = 1,
    SIDE_RIGHT = 2,
    SIDE_BOTH = 3
};

/* Exact at the byte: a byte that shifts and masks have discarded is not an origin. */
void origins_find(TaintLog *log, const MirageCompare *compare, MirageSiteKind kind, unsigned sides,
                  Origins *origins);

/* At most `limit` of the origins, of which the last ones are kept for certain: in a parser, the
 * byte that was read last is the one that did not fit. */
uint32_t origins_sample(const Origins *origins, uint32_t *offsets, uint32_t limit, Rng *rng);

#endif
