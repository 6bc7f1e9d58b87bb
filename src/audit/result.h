/* What an audit has found in a binary: its probes, the blocks that have none or several, and its
 * blind branches. */
#ifndef MIRAGE_AUDIT_RESULT_H
#define MIRAGE_AUDIT_RESULT_H

#include "audit/probes.h"

typedef enum BlockRole {
    ROLE_COUNTED,   /* should have exactly one probe */
    ROLE_CONTINUED, /* the rest of block `head`, behind a check that the compiler added */
    ROLE_CHECK,     /* the failing or slow side of a sanitizer's or stack protector's check */
    ROLE_IGNORED    /* padding, or dead code */
} BlockRole;

typedef struct BlockAudit {
    BlockRole role;
    uint32_t head;                     /* the counted block that it belongs to, or itself */
    uint32_t first_probe, probe_count; /* those in this very block */
    /* Of a counted block, with the probes of its continuations. */
    uint32_t ril;
    bool mil;
    bool blind;   /* the branch that ends it */
    bool checks;  /* that branch is a compiler's check, or Mirage's dispatch */
    bool chooses; /* it has picked the counter of a later PROBE_BY_PATH */
} BlockAudit;

typedef struct Totals {
    size_t blocks, probes, mil, ril, branches, blind;
} Totals;

typedef enum FunctionOrigin {
    FUNCTION_AUDITED,
    FUNCTION_NO_PROBES, /* start-up code, and all else that was compiled without instrumentation */
    FUNCTION_RUNTIME,   /* the fuzzer's or a sanitizer's own */
    FUNCTION_VARIANT    /* Mirage's phantom or taint form of a function */
} FunctionOrigin;

/* All but `origin` is empty unless the function is audited. */
typedef struct FunctionAudit {
    FunctionOrigin origin;
    ProbeList probes;
    BlockAudit *blocks; /* one for each of the function's */
    Totals totals;
} FunctionAudit;

/* Read-only for its users. */
typedef struct Audit {
    Code *code;
    Scheme scheme;
    ProbeKind kind;           /* that of the binary: the commonest, apart from named hooks */
    FunctionAudit *functions; /* one for each of the code's */
    Totals totals;
} Audit;

#endif
