/* Solves a compare about which nothing is known but the bytes that change its operands, by
 * running changed inputs and watching them. */
#ifndef MIRAGE_SOLVE_DESCENT_H
#define MIRAGE_SOLVE_DESCENT_H

#include "taintlog/compares.h"

/* The operands of one compare in one run. Those of a memory site are their first bytes. */
typedef struct Reading {
    uint8_t bytes[2][MIRAGE_MAX_OPERAND];
    uint8_t size[2];
    uint32_t outcome;
} Reading;

void reading_take(Reading *reading, const TaintLog *log, const MirageCompare *compare,
                  const Site *site);
/* Takes one evaluation of a site from a checked log. Returns false if it is not there. */
bool reading_find(const TaintLog *log, const Program *program, uint32_t site, uint32_t occurrence,
                  Reading *reading);
/* The sides (SIDE_LEFT, SIDE_RIGHT) in which two readings differ. */
unsigned reading_sides_changed(const Reading *a, const Reading *b);

typedef enum Sight {
    SIGHT_READ,
    SIGHT_MISSED, /* the run did not get there */
    SIGHT_SPENT   /* no more runs are to be had */
} Sight;

typedef struct Descent {
    const Site *site;        /* not a switch */
    uint32_t outcome;        /* that is wanted */
    const uint32_t *offsets; /* rising */
    size_t offset_count;
    Sight (*observe)(void *context, Bytes input, Reading *reading);
    void *context;
} Descent;

/* Changes `input` at the offsets: by copying operands, by Newton steps and bisection on the bytes
 * as one number, and then byte by byte. Returns whether the compare now takes the outcome. */
bool descent_solve(const Descent *descent, Buffer *input);

#endif
