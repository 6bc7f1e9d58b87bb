/* Properties of the whole folder, on random expressions. */
#include "machine.h"

#define INPUT_SIZE 24U

/* The same shape gives the same expression for any input. */
static struct {
    uint64_t shape, target;
    unsigned depth, predicate;
    bool wiring; /* only shifts, masks and joins, and each byte once */
    Value result;
} expression;

static Value random_field(Rng *rng, size_t *next) {
    unsigned size = 1U << rng_below(rng, 3);
    size_t offset = expression.wiring ? *next : rng_below(rng, INPUT_SIZE / 4) * 4;
    *next += size;
    if (offset + size > INPUT_SIZE)
        return constant(0);
    Value field = size == 1 ? byte_at(offset) : load(offset, size);
    if (size > 1 && rng_one_in(rng, 3))
        field = CAST(BSWAP, 8 * size, 0, field);
    return size < 4 && rng_one_in(rng, 4) ? CAST(SEXT, 32, 8 * size, field) : field;
}

static Value random_value(Rng *rng, unsigned depth, size_t *next) {
    static const MirageOp wiring[] = {MIRAGE_OP_SHL,  MIRAGE_OP_LSHR, MIRAGE_OP_ASHR,
                                      MIRAGE_OP_ROTL, MIRAGE_OP_AND,  MIRAGE_OP_XOR};
    if (depth == 0)
        return random_field(rng, next);
    MirageOp op = expression.wiring ? wiring[rng_below(rng, COUNT_OF(wiring))]
                                    : (MirageOp)rng_below(rng, MIRAGE_OP_SMAX + 1);
    Value left = random_value(rng, depth - 1, next);
    if (op >= MIRAGE_OP_SHL && op <= MIRAGE_OP_ROTL)
        return operate(op, 32, 0, left, constant(rng_below(rng, 24)));
    if (expression.wiring ? op == MIRAGE_OP_XOR : rng_one_in(rng, 3))
        return operate(op, 32, 0, left, random_value(rng, (unsigned)rng_below(rng, depth), next));
    uint64_t operand = rng_next(rng) >> 32;
    return operate(op, 32, 0, left, constant((operand >> rng_below(rng, 32)) + !operand));
}

static bool random_program(void) {
    Rng rng = {expression.shape};
    expression.result = random_value(&rng, expression.depth, &(size_t){0});
    return IFK(expression.predicate, 32, expression.result, expression.target);
}

static bool run_random_input(Rng *rng) {
    uint8_t input[INPUT_SIZE];
    for (size_t i = 0; i < sizeof input; i++)
        input[i] = (uint8_t)rng_next(rng);
    return run(random_program, (Bytes){input, sizeof input});
}

/* Makes a condition that one input meets, and runs another that does not. */
static void pose_problem(Rng *rng, unsigned depth) {
    static const unsigned predicates[] = {EQ, EQ, EQ, LE, GE, MIRAGE_SIGNED | GE};
    for (;;) {
        expression.shape = rng_next(rng);
        expression.depth = depth;
        expression.predicate = predicates[rng_below(rng, COUNT_OF(predicates))];
        run_random_input(rng);
        expression.target = expression.result.bits;
        if (!machine.trapped && !run_random_input(rng) && !machine.trapped)
            return;
    }
}

static unsigned count_solved(unsigned depth, Effort effort, unsigned problems) {
    Rng rng = {depth};
    unsigned solved = 0;
    machine.effort = effort;
    for (unsigned i = 0; i < problems; i++) {
        pose_problem(&rng, depth);
        solved += turn_last_compare() > 0;
        for (size_t patch = 0; patch < machine.patch_count; patch++) {
            assert_true(run_patch(random_program, patch));
            for (size_t earlier = 0; earlier < patch; earlier++)
                assert_false(patch_equal(&machine.patches[earlier], &machine.patches[patch]));
        }
    }
    print_message("depth %u, effort %d: %u of %u\n", depth, effort, solved, problems);
    return solved;
}

TEST(most_expressions_are_solved_and_every_patch_is_right) {
    assert_in_range(count_solved(1, EFFORT_NORMAL, 1000), 990, 1000);
    assert_in_range(count_solved(3, EFFORT_NORMAL, 1000), 930, 1000);
    assert_in_range(count_solved(6, EFFORT_NORMAL, 1000), 800, 1000);
    assert_in_range(count_solved(6, EFFORT_HIGH, 1000), 900, 1000);
}

static bool byte_matters(Bytes input, size_t offset, uint64_t result) {
    uint8_t changed[INPUT_SIZE];
    memcpy(changed, input.data, sizeof changed);
    for (unsigned bit = 0; bit < 8; bit++) {
        changed[offset] = input.data[offset] ^ 1U << bit;
        run(random_program, (Bytes){changed, sizeof changed});
        if (expression.result.bits != result)
            return true;
    }
    return false;
}

TEST(origins_hold_every_byte_that_matters_and_for_wiring_no_other) {
    Rng rng = {1};
    for (unsigned i = 0; i < 1000; i++) {
        expression.wiring = i % 2;
        pose_problem(&rng, 1 + i % 4);
        uint64_t result = expression.result.bits;
        Origins origins;
        origins_find(&machine.log, last_compare(), MIRAGE_SITE_INTEGER, SIDE_BOTH, &origins);
        for (size_t offset = 0, next = 0; offset < INPUT_SIZE; offset++) {
            bool listed = next < origins.count && origins.offsets[next] == offset;
            bool matters = byte_matters(buffer_bytes(&machine.log.input), offset, result);
            next += listed;
            assert_true(expression.wiring ? listed == matters : listed >= matters);
        }
    }
    expression.wiring = false;
}

static bool wide_origins(void) {
    Value sum = OP(ADD, 32, leaf(MIRAGE_OP_RANGE, 32, 0, 10, 990, 7), length());
    return IF(EQ, 32, sum, parse(&(size_t){2}, 10, 32));
}

TEST(many_origins_are_sampled_evenly) {
    static const uint8_t input[1000] = "  123";
    Origins origins;
    run(wide_origins, (Bytes){input, sizeof input});
    origins_find(&machine.log, last_compare(), MIRAGE_SITE_INTEGER, SIDE_LEFT, &origins);
    assert_true(origins.length && !origins.text);
    assert_int_equal(origins.count, MAX_ORIGINS);
    assert_true(origins.first == 10 && origins.last == 999);
    for (size_t i = 1; i < MAX_ORIGINS; i++)
        assert_in_range(origins.offsets[i] - origins.offsets[i - 1], 15, 16);
    origins_find(&machine.log, last_compare(), MIRAGE_SITE_INTEGER, SIDE_RIGHT, &origins);
    assert_true(origins.text && !origins.length);
    assert_true(origins.count == 3 && origins.first == 2 && origins.last == 4);
}

static bool everything(void) {
    static const uint64_t cases[] = {1, 2, 300};
    static const uint8_t table[MIRAGE_TABLE_ENTRIES] = {['A'] = 3, ['z'] = 9};
    random_program();
    Text text = {{byte_at(3), look_up(table, byte_at(4)), OPK(AND, 32, expression.result, 0xff),
                  byte_at(23), constant(0)},
                 5};
    MATCH(expression.shape % 8, text, text_of("keyword", 2 + expression.shape % 7));
    MATCH(expression.shape % 8, text, text);
    SWITCH(32, OP(ADD, 32, parse(&(size_t){8}, 16, 32), length()), cases);
    IF_REAL(LT, 64, OP(FMUL, 64, parse(&(size_t){1}, 0, 64), load(8, 8)), 0.5);
    return IF(GT, 32, expression.result, OPK(SUB, 32, byte_at(5), '0'));
}

/* Small changes keep a record plausible, and so reach deeper than noise does. */
static void damage(Rng *rng, void *records, size_t size) {
    uint8_t *bytes = records;
    for (uint64_t count = rng_below(rng, 1 + size / 64); count > 0; count--) {
        size_t offset = rng_below(rng, size);
        bytes[offset] += rng_one_in(rng, 2) ? rng_next(rng) : rng_below(rng, 5) - 2;
    }
}

static void use_compare(Rng *rng, const MirageCompare *compare, Buffer *patched) {
    Goal goal = goal_for(compare, (uint32_t)rng_below(rng, 3));
    if (rng_one_in(rng, 8))
        goal.kind = (MirageSiteKind)rng_below(rng, MIRAGE_SITE_MEMORY + 1);
    Origins origins;
    origins_find(&machine.log, compare, goal.kind, SIDE_BOTH, &origins);
    for (size_t i = 0; i < origins.count; i++)
        assert_in_range(origins.offsets[i], i ? origins.offsets[i - 1] + 1 : 0, INPUT_SIZE - 1);
    assert_in_range(solve(&goal), 0, GOAL_MAX_PATCHES);
    for (size_t i = 0; i < machine.patch_count; i++) {
        patch_apply(&machine.patches[i], buffer_bytes(&machine.log.input), patched);
        assert_in_range(patched->size, 0, goal.max_length);
    }
}

TEST(a_damaged_log_gives_answers_within_bounds) {
    Rng rng = {1};
    Buffer patched = {0};
    MirageTaintArea *area = &machine.area;
    for (unsigned i = 0; i < 2000; i++) {
        machine.effort = i % 32 ? EFFORT_NORMAL : EFFORT_HIGH;
        pose_problem(&rng, 1 + i % 5);
        run(everything,
            i % 2 ? TEXT("A12A5z77777 AAAA99999999") : buffer_bytes(&machine.log.input));
        damage(&rng, area->nodes, area->node_count * sizeof *area->nodes);
        damage(&rng, area->compares, area->compare_count * sizeof *area->compares);
        damage(&rng, area->arena, area->arena_size);
        if (i % 500 == 499)
            area->node_count = area->arena_size = UINT32_MAX;
        last_compare();
        for (size_t index = 0; index < machine.log.compares.count; index++)
            use_compare(&rng, &machine.log.compares.items[index], &patched);
    }
    buffer_free(&patched);
    log_free(&machine.log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(most_expressions_are_solved_and_every_patch_is_right),
        cmocka_unit_test(origins_hold_every_byte_that_matters_and_for_wiring_no_other),
        cmocka_unit_test(many_origins_are_sampled_evenly),
        cmocka_unit_test(a_damaged_log_gives_answers_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
