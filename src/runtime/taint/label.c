#include "runtime/taint/label.h"

#include "runtime/base/reserve.h"

#include <string.h>

/* Heavier expressions become spans: a solver evaluates the others many times over. */
#define MAX_WEIGHT 400U
#define WIDTH_DEPTH 8U

/* The nodes that one instruction may make in a run. The ration halves with every RATION_PERIOD
 * nodes made in all, so hot loops end up with spans while code that runs later is still exact. */
#define FIRST_RATION 16384U
#define LAST_RATION 128U
#define RATION_PERIOD 32768U
#define RATION_BITS 13
/* What it costs to build on a span. An instruction that keeps doing so belongs to a checksum. */
#define SPAN_PRICE 128U
/* Nodes that are kept for the operands of logged compares. */
#define RESERVED_NODES (4 * MIRAGE_MAX_COMPARES)

/* A span's bits hold its first offset and, as a small float that is rounded up, its extent. */
#define EXPONENT_BITS 5U

typedef struct Bounds {
    uint32_t first, last;
} Bounds;

static const Bounds no_bounds = {UINT32_MAX, 0};

static uint16_t *spent; /* by a hash of the step */

void mirage_label_start(void) {
    spent = mirage_reserve(sizeof *spent << RATION_BITS);
}

void mirage_label_begin(void) {
    memset(spent, 0, sizeof *spent << RATION_BITS);
}

static inline MirageLabel span_label(Bounds bounds) {
    if (bounds.first > bounds.last)
        return 0;
    unsigned offset_bits = mirage_taint_run.offset_bits;
    unsigned mantissa_bits = 31 - EXPONENT_BITS - offset_bits;
    uint64_t extent = bounds.last - bounds.first;
    uint32_t exponent = mirage_bit_length(extent >> mantissa_bits);
    uint32_t mantissa = (uint32_t)(extent >> exponent % 32);
    return MIRAGE_SPAN_BIT | (mantissa << EXPONENT_BITS | exponent) << offset_bits | bounds.first;
}

static inline Bounds span_bounds(MirageLabel span) {
    const TaintRun *run = &mirage_taint_run;
    uint32_t first = span & ((1U << run->offset_bits) - 1);
    uint32_t code = (span & ~MIRAGE_SPAN_BIT) >> run->offset_bits;
    uint64_t mantissa = code >> EXPONENT_BITS;
    uint64_t end = first + ((mantissa + 1) << (code & mirage_low_bits(EXPONENT_BITS)));
    size_t extent = mirage_taint_run_extent();
    if (first >= extent)
        return no_bounds;
    return (Bounds){first, (uint32_t)(end < extent ? end : extent) - 1};
}

static inline Bounds bounds_of(MirageLabel label) {
    if (mirage_label_is_input(label))
        return (Bounds){label - 1, label - 1};
    if (mirage_label_is_span(label))
        return span_bounds(label);
    const MirageNode *node = mirage_label_node(label);
    return node ? (Bounds){node->first, node->last} : no_bounds;
}

static inline Bounds join(Bounds a, Bounds b) {
    return (Bounds){a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last};
}

MirageLabel mirage_label_blur(MirageLabel a, MirageLabel b) {
    if (mirage_label_is_span(a | b) && (!a || !b || a == b))
        return a | b;
    return span_label(join(bounds_of(a), bounds_of(b)));
}

static inline uint16_t *account_of(MirageStep step) {
    return &spent[step * 0x9e3779b1U >> (32 - RATION_BITS)];
}

static inline bool has_ration(MirageStep step) {
    const MirageTaintArea *area = mirage_taint_run.area;
    if (!area || area->node_count >= MIRAGE_MAX_NODES - RESERVED_NODES)
        return false;
    unsigned used = *account_of(step);
    return used < LAST_RATION || used < FIRST_RATION >> (area->node_count / RATION_PERIOD % 32);
}

/* Racing threads may claim one node twice. That spoils a label, and no memory. */
static inline MirageLabel claim_node(void) {
    MirageTaintArea *area = mirage_taint_run.area;
    uint32_t index = __atomic_load_n(&area->node_count, __ATOMIC_RELAXED);
    if (index >= MIRAGE_MAX_NODES)
        return 0;
    area->node_count = index + 1;
    return MIRAGE_FIRST_NODE + index;
}

/* Field by field: the copy of a whole node would wait for the stores that made it. */
static inline MirageNode *write_leaf(MirageLabel label, MirageStep step, Bounds bounds,
                                     uint64_t value) {
    MirageNode *node = &mirage_taint_run.area->nodes[label - MIRAGE_FIRST_NODE];
    node->value = value;
    node->constant = 0;
    node->left = node->right = 0;
    node->first = bounds.first;
    node->last = bounds.last;
    node->weight = 1;
    node->op = mirage_step_op(step);
    node->bits = (uint8_t)mirage_step_bits(step);
    node->detail = (uint8_t)mirage_step_detail(step);
    return node;
}

MirageLabel mirage_label_leaf(MirageStep step, uint32_t first, uint32_t last, uint64_t value) {
    Bounds bounds = {first, last};
    MirageLabel label = has_ration(step) ? claim_node() : 0;
    if (!label)
        return span_label(bounds);
    ++*account_of(step);
    write_leaf(label, step, bounds, value);
    return label;
}

MirageLabel mirage_label_publish(LabelledValue operand, MirageLabel spare) {
    if (!mirage_label_is_span(operand.label))
        return operand.label;
    Bounds bounds = span_bounds(operand.label);
    if (bounds.first > bounds.last)
        return 0;
    MirageLabel label = mirage_label_node(spare) ? spare : claim_node();
    if (label)
        write_leaf(label, mirage_step(MIRAGE_OP_RANGE, 64, 0, 0), bounds, operand.value);
    return label;
}

static MirageLabel add_node(MirageStep step, LabelledValue left, LabelledValue right,
                            uint64_t result) {
    unsigned weight = 1 + mirage_label_weight(left.label) + mirage_label_weight(right.label);
    Bounds bounds = join(bounds_of(left.label), bounds_of(right.label));
    MirageLabel label = weight > 1 && weight <= MAX_WEIGHT ? claim_node() : 0;
    if (!label)
        return span_label(bounds);
    MirageNode *node = write_leaf(label, step, bounds, result);
    node->left = left.label;
    node->right = right.label;
    node->constant = !left.label ? left.value : !right.label ? right.value : 0;
    node->weight = (uint16_t)weight;
    return label;
}

static inline MirageLabel build(MirageStep step, LabelledValue left, LabelledValue right,
                                uint64_t result) {
    bool on_span = mirage_label_is_span(left.label | right.label);
    *account_of(step) += on_span ? SPAN_PRICE : 1;
    if (on_span) {
        left.label = mirage_label_publish(left, 0);
        right.label = mirage_label_publish(right, 0);
    }
    return add_node(step, left, right, result);
}

/* Keeps a pointer or a count that moves in steps one node away from where it started. */
static MirageLabel add_constant(MirageStep step, LabelledValue left, uint64_t addend,
                                uint64_t result) {
    unsigned bits = mirage_step_bits(step);
    const MirageNode *inner = mirage_label_node(left.label);
    if (inner && inner->op == MIRAGE_OP_ADD && inner->bits == bits && !inner->right) {
        addend = (addend + inner->constant) & mirage_low_bits(bits);
        left.label = inner->left;
    }
    return addend ? build(step, left, (LabelledValue){0, addend}, result) : left.label;
}

/* Sees through truncations that discard nothing, or only what a sign extension added. */
static MirageLabel and_constant(MirageStep step, LabelledValue left, uint64_t mask,
                                uint64_t result) {
    uint64_t possible = mirage_low_bits(mirage_label_width(left.label));
    if (!(mask & possible))
        return 0;
    if ((mask & possible) == possible)
        return left.label;
    const MirageNode *inner = mirage_label_node(left.label);
    if (inner && inner->op == MIRAGE_OP_SEXT && mask == mirage_low_bits(inner->detail))
        return inner->left;
    return build(step, left, (LabelledValue){0, mask}, result);
}

/* As `mirage_label_width`, but looks through a few of the steps that fill and drain a buffer of
 * bits. Once that is empty, its expression ends, where it would else take in every later byte. */
static unsigned filled_width(MirageLabel label, unsigned depth) {
    const MirageNode *node = depth ? mirage_label_node(label) : NULL;
    unsigned width = mirage_label_width(label);
    if (!node || !node->left)
        return width;
    bool joins = node->op == MIRAGE_OP_OR || node->op == MIRAGE_OP_ADD;
    if (!joins && (node->right || (node->op != MIRAGE_OP_SHL && node->op != MIRAGE_OP_LSHR)))
        return width;
    unsigned own = filled_width(node->left, depth - 1), shift = node->constant % 64;
    if (joins) {
        unsigned other =
            node->right ? filled_width(node->right, depth - 1) : mirage_bit_length(node->constant);
        /* A byte that is added above all earlier bits carries nothing. */
        const MirageNode *added = mirage_label_node(node->right);
        bool is_above =
            added && added->op == MIRAGE_OP_SHL && !added->right && added->constant >= own;
        own = (own > other ? own : other) + (node->op == MIRAGE_OP_ADD && !is_above);
    } else {
        own = node->op == MIRAGE_OP_SHL ? own + shift : own > shift ? own - shift : 0;
    }
    return own < width ? own : width;
}

static MirageLabel with_constant(MirageStep step, LabelledValue left, LabelledValue right,
                                 uint64_t result) {
    switch (mirage_step_op(step)) {
    case MIRAGE_OP_ADD:
        return add_constant(step, left, right.value, result);
    case MIRAGE_OP_AND:
        return and_constant(step, left, right.value, result);
    case MIRAGE_OP_MUL:
        if (right.value <= 1)
            return right.value ? left.label : 0;
        break;
    case MIRAGE_OP_LSHR:
        if (!result && right.value >= filled_width(left.label, WIDTH_DEPTH))
            return 0;
        __attribute__((fallthrough));
    case MIRAGE_OP_SUB:
    case MIRAGE_OP_SHL:
    case MIRAGE_OP_ASHR:
    case MIRAGE_OP_OR:
    case MIRAGE_OP_XOR:
    case MIRAGE_OP_CONCAT:
        if (!right.value)
            return left.label;
        break;
    default:
        break;
    }
    return build(step, left, right, result);
}

static bool commutes(MirageOp op) {
    return op == MIRAGE_OP_ADD || op == MIRAGE_OP_MUL || op == MIRAGE_OP_AND ||
           op == MIRAGE_OP_OR || op == MIRAGE_OP_XOR;
}

static bool shifts(MirageOp op) {
    return op == MIRAGE_OP_SHL || op == MIRAGE_OP_LSHR || op == MIRAGE_OP_ASHR;
}

static __attribute__((noinline)) MirageLabel express(MirageStep step, LabelledValue left,
                                                     LabelledValue right, uint64_t result) {
    MirageOp op = mirage_step_op(step);
    /* The compiler speculates such shifts, and their result means nothing. */
    if (shifts(op) && right.value >= mirage_step_bits(step))
        step = mirage_step(MIRAGE_OP_OPAQUE, mirage_step_bits(step), 0, mirage_step_place(step));
    if (!left.label && commutes(op)) {
        LabelledValue constant = left;
        left = right;
        right = constant;
    }
    return right.label ? build(step, left, right, result)
                       : with_constant(step, left, right, result);
}

MirageLabel mirage_label_apply(MirageStep step, LabelledValue left, LabelledValue right,
                               uint64_t result) {
    left.label = mirage_label_checked(left.label, left.value);
    right.label = mirage_label_checked(right.label, right.value);
    if (!left.label && !right.label)
        return 0;
    return has_ration(step) ? express(step, left, right, result)
                            : mirage_label_blur(left.label, right.label);
}
