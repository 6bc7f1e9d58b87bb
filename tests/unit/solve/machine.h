/* Runs small programs that are written as calls, and logs them as the taint variant would.
 *
 * Its arithmetic is its own, so running a program again is an independent check of a patch. */
#ifndef MIRAGE_TESTS_MACHINE_H
#define MIRAGE_TESTS_MACHINE_H

#include "unit.h"

#include "solve/arithmetic.h"
#include "solve/operands.h"
#include "solve/problem/goal.h"
#include "taintlog/origins.h"

#include <ctype.h>
#include <string.h>

#define MACHINE_SITES 256U

enum {
    EQ = MIRAGE_EQUAL,
    NE = MIRAGE_LESS | MIRAGE_GREATER,
    LT = MIRAGE_LESS,
    GT = MIRAGE_GREATER,
    LE = MIRAGE_LESS | MIRAGE_EQUAL,
    GE = MIRAGE_GREATER | MIRAGE_EQUAL,
    SLT = MIRAGE_SIGNED | MIRAGE_LESS,
    SGT = MIRAGE_SIGNED | MIRAGE_GREATER
};

typedef struct Value {
    MirageLabel label;
    uint64_t bits;
} Value;

typedef struct Text {
    Value bytes[MIRAGE_MAX_OPERAND];
    size_t size;
} Text;

/* Returns whether the input passed all its conditions. */
typedef bool Subject(void);

static struct {
    MirageTaintArea area;
    Goal sites[MACHINE_SITES];
    Buffer input;
    TaintLog log;
    Patch patches[GOAL_MAX_PATCHES];
    size_t patch_count;
    Rng rng;
    Effort effort;
    bool trapped; /* it divided by zero or shifted too far */
} machine;

static inline uint64_t low_bits(uint64_t value, unsigned bits) {
    return bits < 64 ? value % (UINT64_C(1) << bits) : value;
}

static inline __int128 with_sign(uint64_t value, unsigned bits) {
    __int128 wide = low_bits(value, bits);
    return wide >> (bits - 1) ? wide - ((__int128)1 << bits) : wide;
}

static inline double real_of(uint64_t value, unsigned bits) {
    union {
        uint64_t word;
        float narrow;
        double wide;
    } both = {value};
    return bits == 32 ? both.narrow : both.wide;
}

static inline Value constant(uint64_t value) {
    return (Value){0, value};
}

static inline Value real(double value, unsigned bits) {
    uint64_t word = 0;
    float narrow = (float)value;
    memcpy(&word, bits == 32 ? (void *)&narrow : (void *)&value, bits / 8);
    return constant(word);
}

static inline bool holds(unsigned predicate, unsigned bits, uint64_t a, uint64_t b) {
    __int128 x = predicate & MIRAGE_SIGNED ? with_sign(a, bits) : low_bits(a, bits);
    __int128 y = predicate & MIRAGE_SIGNED ? with_sign(b, bits) : low_bits(b, bits);
    return predicate & (x == y ? EQ : x < y ? LT : GT);
}

static inline uint64_t compute_real(MirageOp op, unsigned bits, unsigned detail, uint64_t a,
                                    uint64_t b) {
    double x = real_of(a, bits), y = real_of(b, bits), from = real_of(a, detail);
    switch (op) {
    case MIRAGE_OP_FADD:
        return real(x + y, bits).bits;
    case MIRAGE_OP_FSUB:
        return real(x - y, bits).bits;
    case MIRAGE_OP_FMUL:
        return real(x * y, bits).bits;
    case MIRAGE_OP_FDIV:
        return real(x / y, bits).bits;
    case MIRAGE_OP_SIGNED_FLOAT:
        return real((double)with_sign(a, detail), bits).bits;
    case MIRAGE_OP_UNSIGNED_FLOAT:
        return real((double)a, bits).bits;
    case MIRAGE_OP_FLOAT_INTEGER:
        return from > -1e18 && from < 1e18 ? (uint64_t)(int64_t)from : UINT64_C(1) << 63;
    default:
        return real(from, bits).bits;
    }
}

static inline uint64_t compute(MirageOp op, unsigned bits, unsigned detail, uint64_t a,
                               uint64_t b) {
    __int128 x = with_sign(a, bits), y = with_sign(b, bits);
    if ((op >= MIRAGE_OP_UDIV && op <= MIRAGE_OP_SREM && !b) ||
        (op >= MIRAGE_OP_SHL && op <= MIRAGE_OP_ASHR && b >= bits)) {
        machine.trapped = true;
        return 0;
    }
    /* clang-format off */
    switch (op) {
    case MIRAGE_OP_ADD: return a + b;
    case MIRAGE_OP_SUB: return a - b;
    case MIRAGE_OP_MUL: return a * b;
    case MIRAGE_OP_UDIV: return a / b;
    case MIRAGE_OP_SDIV: return (uint64_t)(x / y);
    case MIRAGE_OP_UREM: return a % b;
    case MIRAGE_OP_SREM: return (uint64_t)(x % y);
    case MIRAGE_OP_SHL: return a << b;
    case MIRAGE_OP_LSHR: return a >> b;
    case MIRAGE_OP_ASHR: return (uint64_t)(x >> b);
    case MIRAGE_OP_ROTL: return a << b % bits | a >> (bits - b % bits) % bits;
    case MIRAGE_OP_AND: return a & b;
    case MIRAGE_OP_OR: return a | b;
    case MIRAGE_OP_XOR: return a ^ b;
    case MIRAGE_OP_UMIN: return MIN(a, b);
    case MIRAGE_OP_UMAX: return MAX(a, b);
    case MIRAGE_OP_SMIN: return x < y ? a : b;
    case MIRAGE_OP_SMAX: return x < y ? b : a;
    case MIRAGE_OP_COMPARE: return holds(detail, bits, a, b);
    case MIRAGE_OP_CONCAT: return a | b << detail;
    case MIRAGE_OP_OPAQUE: return rng_mix(a + 3 * b);
    case MIRAGE_OP_EXTRACT: return a >> detail;
    case MIRAGE_OP_BSWAP: return __builtin_bswap64(a) >> (64 - bits);
    case MIRAGE_OP_ABS: return (uint64_t)(x < 0 ? -x : x);
    case MIRAGE_OP_SEXT: return (uint64_t)with_sign(a, detail);
    default: return compute_real(op, bits, detail, a, b);
    }
    /* clang-format on */
}

static inline void widen_bounds(MirageNode *node, MirageLabel label) {
    if (label >= MIRAGE_FIRST_NODE) {
        node->first = MIN(node->first, machine.area.nodes[label - MIRAGE_FIRST_NODE].first);
        node->last = MAX(node->last, machine.area.nodes[label - MIRAGE_FIRST_NODE].last);
    } else if (label && label != MIRAGE_LABEL_LENGTH) {
        node->first = MIN(node->first, label - 1);
        node->last = MAX(node->last, label - 1);
    }
}

static inline Value add_node(MirageNode node) {
    machine.area.nodes[machine.area.node_count] = node;
    return (Value){MIRAGE_FIRST_NODE + machine.area.node_count++, node.value};
}

static inline Value record(MirageOp op, unsigned bits, unsigned detail, Value a, Value b,
                           uint64_t result) {
    if (!a.label && !b.label)
        return constant(low_bits(result, bits));
    MirageNode node = {.value = low_bits(result, bits),
                       .constant = a.label ? b.bits : a.bits,
                       .left = a.label,
                       .right = b.label,
                       .first = UINT32_MAX,
                       .op = (uint8_t)op,
                       .bits = (uint8_t)bits,
                       .detail = (uint8_t)detail};
    widen_bounds(&node, a.label);
    widen_bounds(&node, b.label);
    return add_node(node);
}

static inline Value operate(MirageOp op, unsigned bits, unsigned detail, Value a, Value b) {
    return record(op, bits, detail, a, b, compute(op, bits, detail, a.bits, b.bits));
}

/* Of two values, of a value and a constant, and of one value. */
#define OP(name, bits, a, b) operate(MIRAGE_OP_##name, bits, 0, a, b)
#define OPK(name, bits, a, k) OP(name, bits, a, constant(low_bits((uint64_t)(k), bits)))
#define CAST(name, bits, detail, a) operate(MIRAGE_OP_##name, bits, detail, a, constant(0))

static inline Value byte_at(size_t offset) {
    if (offset >= machine.input.size)
        return constant(0);
    return (Value){(MirageLabel)offset + 1, machine.input.data[offset]};
}

static inline Value length(void) {
    return (Value){MIRAGE_LABEL_LENGTH, machine.input.size};
}

static inline Value leaf(MirageOp op, unsigned bits, unsigned detail, size_t offset, size_t size,
                         uint64_t value) {
    return add_node((MirageNode){.value = low_bits(value, bits),
                                 .first = (uint32_t)offset,
                                 .last = (uint32_t)(offset + size - 1),
                                 .op = (uint8_t)op,
                                 .bits = (uint8_t)bits,
                                 .detail = (uint8_t)detail});
}

static inline Value load(size_t offset, unsigned size) {
    uint64_t value = 0;
    for (size_t i = size; i-- > 0;)
        value = value << 8 | byte_at(offset + i).bits;
    return leaf(MIRAGE_OP_INPUT, 8 * size, 0, offset, size, value);
}

/* As strtoll and strtod, for which `base` is 0. Moves `*offset` past the number. */
static inline Value parse(size_t *offset, unsigned base, unsigned bits) {
    char text[128] = {0}, *end = NULL;
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = (char)byte_at(*offset + i).bits;
    uint64_t value =
        base ? (uint64_t)strtoll(text, &end, (int)base) : real(strtod(text, &end), bits).bits;
    size_t size = MAX((size_t)(end - text), 1);
    *offset += size;
    return leaf(MIRAGE_OP_NUMBER, bits, base, *offset - size, size, value);
}

static inline uint64_t arena_add(const void *data, size_t size) {
    uint32_t offset = machine.area.arena_size;
    memcpy(machine.area.arena + offset, data, size);
    machine.area.arena_size += (uint32_t)(size + 3) / 4 * 4;
    return offset;
}

static inline Value look_up(const uint8_t *table, Value index) {
    const uint8_t *known =
        memmem(machine.area.arena, machine.area.arena_size, table, MIRAGE_TABLE_ENTRIES);
    uint64_t offset =
        known ? (uint64_t)(known - machine.area.arena) : arena_add(table, MIRAGE_TABLE_ENTRIES);
    return record(MIRAGE_OP_TABLE, 8, 0, index, constant(offset), table[index.bits]);
}

static inline uint32_t log_compare(uint32_t site, Goal shape, Value a, Value b, uint32_t outcome) {
    machine.sites[site] = shape;
    machine.area.compares[machine.area.compare_count++] = (MirageCompare){
        .value = {a.bits, b.bits}, .label = {a.label, b.label}, .site = site, .outcome = outcome};
    return outcome;
}

static inline bool test_integers(uint32_t site, unsigned predicate, unsigned bits, Value a,
                                 Value b) {
    Goal shape = {.predicate = (uint8_t)predicate, .bits = (uint8_t)bits};
    return log_compare(site, shape, a, b, holds(predicate, bits, a.bits, b.bits));
}

static inline bool test_reals(uint32_t site, unsigned predicate, unsigned bits, Value a, Value b) {
    Goal shape = {
        .kind = MIRAGE_SITE_FLOAT, .predicate = (uint8_t)predicate, .bits = (uint8_t)bits};
    double x = real_of(a.bits, bits), y = real_of(b.bits, bits);
    unsigned relation = x == y ? EQ : x < y ? LT : x > y ? GT : MIRAGE_UNORDERED;
    return log_compare(site, shape, a, b, (relation & predicate) != 0);
}

static inline uint32_t test_cases(uint32_t site, unsigned bits, Value a, const uint64_t *cases,
                                  size_t count) {
    Goal shape = {
        .kind = MIRAGE_SITE_SWITCH, .bits = (uint8_t)bits, .cases = cases, .case_count = count};
    uint32_t outcome = (uint32_t)count;
    while (outcome > 0 && cases[outcome - 1] != a.bits)
        outcome--;
    return log_compare(site, shape, a, constant(0), outcome);
}

static inline Text text_of(const char *string, size_t size) {
    Text text = {.size = size};
    for (size_t i = 0; i < size; i++)
        text.bytes[i] = constant((uint8_t)string[i]);
    return text;
}

static inline Value log_text(const Text *text) {
    uint8_t record[MIRAGE_MAX_OPERAND * (sizeof(MirageLabel) + 1)];
    for (size_t i = 0; i < text->size; i++) {
        memcpy(record + i * sizeof(MirageLabel), &text->bytes[i].label, sizeof(MirageLabel));
        record[text->size * sizeof(MirageLabel) + i] = (uint8_t)text->bytes[i].bits;
    }
    return (Value){(MirageLabel)text->size,
                   arena_add(record, text->size * (sizeof(MirageLabel) + 1))};
}

static inline bool test_texts(uint32_t site, unsigned predicate, Text a, Text b) {
    bool search = predicate & MIRAGE_SEARCH, match = false;
    size_t size = b.size - (search && predicate & MIRAGE_STRINGS && !b.bytes[b.size - 1].bits);
    for (size_t start = 0; !match && start + size <= a.size && (search || !start); start++) {
        match = true;
        for (size_t i = 0; i < size; i++) {
            int x = (int)a.bytes[start + i].bits, y = (int)b.bytes[i].bits;
            match &= predicate & MIRAGE_FOLD_CASE ? tolower(x) == tolower(y) : x == y;
        }
    }
    Goal shape = {.kind = MIRAGE_SITE_MEMORY, .predicate = (uint8_t)predicate};
    return log_compare(site, shape, log_text(&a), log_text(&b), match);
}

/* Each use of these is a site. */
#define IF(predicate, bits, a, b) test_integers(__COUNTER__, predicate, bits, a, b)
#define IFK(predicate, bits, a, k) IF(predicate, bits, a, constant(low_bits((uint64_t)(k), bits)))
#define IF_REAL(predicate, bits, a, k) test_reals(__COUNTER__, predicate, bits, a, real(k, bits))
#define SWITCH(bits, a, cases) test_cases(__COUNTER__, bits, a, cases, COUNT_OF(cases))
#define MATCH(predicate, a, b) test_texts(__COUNTER__, predicate, a, b)

static inline bool describe_site(const void *sites, uint32_t site, Goal *goal) {
    if (site >= MACHINE_SITES)
        return false;
    const Goal *shape = (const Goal *)sites + site;
    goal->kind = shape->kind;
    goal->predicate = shape->predicate;
    goal->bits = shape->bits;
    goal->cases = shape->cases;
    goal->case_count = shape->case_count;
    return true;
}

static inline bool run(Subject *program, Bytes input) {
    buffer_assign(&machine.input, input);
    machine.area.node_count = machine.area.compare_count = machine.area.arena_size = 0;
    machine.trapped = false;
    return program() && !machine.trapped;
}

/* Loads the log of the last run. */
static inline const MirageCompare *last_compare(void) {
    log_load(&machine.log, &machine.area, buffer_bytes(&machine.input));
    return &machine.log.compares.items[machine.log.compares.count - 1];
}

static inline Goal goal_for(const MirageCompare *compare, uint32_t outcome) {
    Goal goal = {.compare = compare,
                 .outcome = outcome,
                 .effort = machine.effort,
                 .max_length = 4096,
                 .describe = describe_site,
                 .sites = machine.sites};
    describe_site(machine.sites, compare->site, &goal);
    return goal;
}

/* As the stages do. */
static inline size_t solve(const Goal *goal) {
    machine.patch_count = operands_solve(&machine.log, goal, machine.patches);
    if (machine.patch_count == 0)
        machine.patch_count = arithmetic_solve(&machine.log, goal, &machine.rng, machine.patches);
    return machine.patch_count;
}

static inline size_t turn_last_compare(void) {
    const MirageCompare *compare = last_compare();
    Goal goal = goal_for(compare, !compare->outcome);
    return solve(&goal);
}

/* Runs the program on the loaded log's input with one of the patches applied. */
static inline bool run_patch(Subject *program, size_t index) {
    Buffer patched = {0};
    assert_true(index < machine.patch_count);
    patch_apply(&machine.patches[index], buffer_bytes(&machine.log.input), &patched);
    bool passed = run(program, buffer_bytes(&patched));
    buffer_free(&patched);
    return passed;
}

/* Turns the compare at which the program stopped by the first patch, up to `turns` times. */
static inline bool passes(Subject *program, Bytes seed, unsigned turns) {
    bool passed = run(program, seed);
    assert_false(passed);
    for (; turns > 0 && !passed && turn_last_compare() > 0; turns--)
        passed = run_patch(program, 0);
    return passed;
}

static inline void assert_input(Bytes expected) {
    assert_int_equal(machine.input.size, expected.size);
    assert_memory_equal(machine.input.data, expected.data, expected.size);
}

/* That the patches for the last compare make exactly these inputs, in this order. */
static inline void assert_answers(Subject *program, Bytes seed, const Bytes *inputs, size_t count) {
    run(program, seed);
    size_t found = turn_last_compare();
    for (size_t i = 0; i < MIN(found, count); i++) {
        run_patch(program, i);
        assert_input(inputs[i]);
    }
    assert_int_equal(found, count);
}

#define ASSERT_ANSWERS(program, seed, ...)                                                         \
    assert_answers(program, TEXT(seed), (Bytes[]){__VA_ARGS__}, COUNT_OF(((Bytes[]){__VA_ARGS__})))

#define LETTERS TEXT("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA")

#endif
