/* The site tables of a target's modules, checked and joined under the executor's numbering. */
#ifndef MIRAGE_COVERAGE_PROGRAM_H
#define MIRAGE_COVERAGE_PROGRAM_H

#include "abi/sites.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/memory.h"
#include "coverage/trace.h"

#define NO_SITE UINT32_MAX
#define NO_ROUTINE UINT32_MAX

/* As MirageSite. A number that belongs to no site has one with no outcomes. */
typedef struct Site {
    const char *file;
    const uint64_t *constants; /* a switch's cases, or a constant operand; else NULL */
    Bytes token;               /* the constant operand of a memory site */
    uint32_t line, counter, outcomes;
    uint32_t routine; /* the index of the one that holds it, or NO_ROUTINE */
    uint8_t kind, predicate, bits, flags;
} Site;

/* As MirageCounter. */
typedef struct Counter {
    uint32_t site; /* whose outcome it is, or NO_SITE */
    uint32_t link;
    uint16_t successors;
    uint8_t calls, kind;
} Counter;

/* As MirageFunction: one that the optimiser has left. Its counters are from `counter` to `end`. */
typedef struct Routine {
    const char *name, *file;
    uint32_t line, name_hash, counter, end;
} Routine;

/* The lines of one unit, not yet checked. Their counters count from `counter`. */
typedef struct UnitLines {
    Bytes bytes;
    uint32_t counter, counter_count;
} UnitLines;

/* Starts as `{0}`, and only grows. Others may read it. Pointers to sites and counters stay
 * valid. */
typedef struct Program {
    LIST(Site) sites;
    LIST(Counter) counters;
    LIST(uint32_t) links;
    LIST(Routine) routines;
    LIST(UnitLines) lines;
    Map entries; /* from a function's name hash to its entry's counter, plus 1 */
    size_t edge_count, site_count, hoisted_count;
    bool is_borrowed;
} Program;

/* `table` is untrusted, is aligned to 8 bytes, and must outlive the program. */
bool program_add(Program *program, Bytes table, const MiragePlacement *placement, Error *error);
void program_free(Program *program);

/* A program that takes no memory until it grows. `lender` must outlive it, and no longer grow. */
Program program_borrow(const Program *lender);

/* `trace` if its hits are in order and the program has their counters, or else an empty one. */
Trace program_check_trace(const Program *program, Trace trace);

/* The site whose outcome `counter` is, or NULL. */
static inline const Site *program_site_of(const Program *program, uint32_t counter) {
    uint32_t site = program->counters.items[counter].site;
    return site == NO_SITE ? NULL : &program->sites.items[site];
}

/* Names an outcome in every process, and in every build in which its function is the same. 0 if
 * the program has no such site or outcome. */
uint64_t program_outcome_key(const Program *program, uint32_t site, uint32_t outcome);

/* Whether any counter leads to a call of this function, which must not be static. */
bool program_calls(const Program *program, const char *symbol);

/* Whether the site tests two integers or two runs of bytes for equality. */
bool site_is_equality(const Site *site);
/* For such a site, the outcome that equal operands take. */
uint32_t site_equal_outcome(const Site *site);

#endif
