/* What the code of the taint variant and the runtime's `__mirage_taint_` hooks agree on. */
#ifndef MIRAGE_ABI_TAINT_HOOKS_H
#define MIRAGE_ABI_TAINT_HOOKS_H

#include "abi/taint.h"

/* A node's `op`, `bits` and `detail` in one immediate. Its remaining bits are a hash of the
 * instruction's place in the program, by which the runtime rations nodes. */
typedef uint32_t MirageStep;

static inline MirageStep mirage_step(MirageOp op, unsigned bits, unsigned detail, unsigned place) {
    return (uint32_t)op | bits << 6 | detail << 13 | place << 20;
}

static inline MirageOp mirage_step_op(MirageStep step) {
    return (MirageOp)(step & 63);
}

static inline unsigned mirage_step_bits(MirageStep step) {
    return step >> 6 & 127;
}

static inline unsigned mirage_step_detail(MirageStep step) {
    return step >> 13 & 127;
}

static inline unsigned mirage_step_place(MirageStep step) {
    return step >> 20;
}

#define MIRAGE_MAX_VECTOR_LANES 64U
#define MIRAGE_CALL_LABELS 64U
#define MIRAGE_CALL_COPIES 8U

/* The places in which the x86-64 calling convention puts variadic arguments. */
#define MIRAGE_INTEGER_REGISTERS 6U
#define MIRAGE_FLOAT_REGISTERS 8U
#define MIRAGE_STACK_WORDS 18U

typedef struct MirageVector {
    MirageLabel labels[MIRAGE_MAX_VECTOR_LANES];
    uint8_t values[MIRAGE_MAX_VECTOR_LANES * 8]; /* packed, each lane of 1, 2, 4 or 8 bytes */
} MirageVector;

/* Labels on their way between functions, and to and from the hooks for vectors. Compiled code
 * reads and writes them directly. Whatever an uninstrumented function, an unwinding or another
 * thread leaves here is harmless: a label is checked against its value wherever it is used. */
typedef struct MirageTransit {
    MirageLabel arguments[MIRAGE_CALL_LABELS];
    MirageLabel result[MIRAGE_CALL_LABELS];
    MirageLabel integer_varargs[MIRAGE_INTEGER_REGISTERS];
    MirageLabel float_varargs[MIRAGE_FLOAT_REGISTERS];
    MirageLabel stack_varargs[MIRAGE_STACK_WORDS];
    const void *originals[MIRAGE_CALL_COPIES]; /* of the arguments that are copied to the stack */
    MirageVector left, right, out;
} MirageTransit;

#define MIRAGE_TRANSIT_SYMBOL "__mirage_taint_transit"

#endif
