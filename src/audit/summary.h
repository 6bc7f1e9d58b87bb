/* What an audit has to tell people: its totals, its functions by their errors, and each error. */
#ifndef MIRAGE_AUDIT_SUMMARY_H
#define MIRAGE_AUDIT_SUMMARY_H

#include "audit/result.h"
#include "audit/sites.h"

typedef enum FaultKind {
    FAULT_MIL,
    FAULT_RIL,
    FAULT_BLIND
} FaultKind;

/* Its text is printable, and owned by the summary. */
typedef struct Place {
    const char *file; /* NULL without debug information */
    unsigned line;
} Place;

typedef struct Fault {
    FaultKind kind;
    uint64_t address; /* of the block, the probe that is redundant, or the branch */
    size_t function;  /* in the summary's list */
    Place place;
    Place branch; /* for a MIL: of a branch that leads to it */
} Fault;

typedef struct FunctionSummary {
    char *name, *demangled; /* printable; its address if it has no symbol */
    uint32_t index;
    Totals totals;
} FunctionSummary;

typedef struct Summary {
    const Audit *audit;
    SiteCounts sites;                /* for Mirage's binaries */
    size_t without_probes, doubtful; /* functions: left out, and audited with a Doubt */
    LIST(FunctionSummary) functions; /* the audited ones, the worst first */
    LIST(Fault) faults;              /* function by function */
    PathList files;
} Summary;

/* Lists the faults only if asked to. The caller frees the summary either way. */
bool summary_make(const Audit *audit, bool with_faults, Summary *summary, Error *error);
void summary_free(Summary *summary);

/* (MIL + RIL) / blocks, as the paper has it. */
double summary_error_rate(const Totals *totals);

/* "mil", "ril" or "blind". */
const char *fault_kind_name(FaultKind kind);

#endif
