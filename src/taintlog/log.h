/* A checked, private copy of what one taint run recorded. */
#ifndef MIRAGE_TAINTLOG_LOG_H
#define MIRAGE_TAINTLOG_LOG_H

#include "abi/sites.h"
#include "abi/taint.h"
#include "base/buffer.h"
#include "base/memory.h"

/* Starts as `{0}`, and reuses its memory from one load to the next. */
typedef struct TaintLog {
    Buffer input;
    LIST(MirageCompare) compares; /* in the order of the run; `site` and `outcome` are unchecked */
    LIST(MirageNode) nodes;
    Buffer arena;
    struct LogScratch *scratch;
} TaintLog;

/* Whatever `area` holds, no function of this folder faults on the log or fails to end. */
void log_load(TaintLog *log, const MirageTaintArea *area, Bytes input);
void log_free(TaintLog *log);

/* The node that a label names. NULL if it names none, or if the node is damaged. */
const MirageNode *log_node(const TaintLog *log, MirageLabel label);

/* One operand of a compare at a memory site. Empty if the record is damaged. */
typedef struct MemoryOperand {
    Bytes bytes;
    const MirageLabel *labels;
} MemoryOperand;

MemoryOperand log_operand(const TaintLog *log, const MirageCompare *compare, unsigned side);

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
void log_origins(TaintLog *log, const MirageCompare *compare, MirageSiteKind kind, unsigned sides,
                 Origins *origins);

#endif
