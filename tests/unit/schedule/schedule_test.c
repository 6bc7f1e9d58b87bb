#include "table.h"

#include "schedule/picker.h"
#include "schedule/shares.h"

#define TURNS 20000
#define TURN_NANOS 1e6

/* Each share earns its rate for each turn. Returns the part of the turns that share 1 got. */
static double part_of_second(Shares shares, const double *rates, uint32_t idle) {
    unsigned turns = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        size_t next = shares_next(&shares, idle);
        turns += next == 1;
        shares_spend(&shares, next, idle, TURN_NANOS, rates[next]);
    }
    return (double)turns / TURNS;
}

TEST(time_follows_yield_down_to_a_floor) {
    Shares shares = {.items = {{.floor = 0.25}, {.floor = 0.05}, {.floor = 0}}, .count = 3};
    assert_float_equal(part_of_second(shares, (double[]){1, 0, 9}, 0), 0.05, 0.01);
    assert_float_equal(part_of_second(shares, (double[]){0, 1, 9}, 0), 0.75, 0.02);
    assert_float_equal(part_of_second(shares, (double[]){1, 0, 9}, 1), 1, 0);
    assert_int_equal(shares_next(&shares, 3), shares.count);
}

TEST(the_time_of_an_idle_share_is_not_spread_evenly) {
    Shares shares = {.items = {{.floor = 0.25}, {.floor = 0.01}, {.floor = 0.3}}, .count = 3};
    unsigned turns = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        uint32_t idle = shares_next(&shares, 0) == 2 ? 1U << 2 : 0;
        size_t next = shares_next(&shares, idle);
        turns += next == 1;
        shares_spend(&shares, next, idle, TURN_NANOS, next == 0 ? 0.5 : 0);
    }
    assert_in_range(turns, TURNS / 200, TURNS / 40);
}

TEST(a_floor_falls_only_for_a_rival_that_yields_more) {
    Shares shares = {.items = {{.floor = 0.3, .rival = 2}, {.floor = 0.15}}, .count = 2};
    assert_float_equal(part_of_second(shares, (double[]){0, 1}, 0), 0.9, 0.02);
    assert_float_equal(part_of_second(shares, (double[]){1, 0}, 0), 0.15, 0.02);
}

TEST(a_fixed_share_ignores_yield) {
    Shares shares = {.items = {{.floor = 0.25}, {.floor = 0.5, .fixed = true}}, .count = 2};
    assert_float_equal(part_of_second(shares, (double[]){1, 0}, 0), 0.5, 0.01);
    assert_float_equal(part_of_second(shares, (double[]){0, 1}, 0), 0.5, 0.01);
}

/* Of two entries alike but for their last edge, how many of 1,000 picks go to the first. */
static unsigned picks_of_first(bool frontier, float effort_on_first) {
    Table table = sample_table();
    Program program = {0};
    uint8_t published[TABLE_COUNTERS];
    add_table(&program, &table, sizeof table);
    Coverage *coverage = coverage_new(&program, published, true);
    Corpus *corpus = corpus_new();
    const Trace traces[] = {TRACE(HIT(1, 1)), TRACE(HIT(0, 1))};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        coverage_merge(coverage, traces[i]);
        corpus_add(corpus, TEXT("input"), traces[i], 1000);
    }
    corpus_charge(corpus, corpus_entry(corpus, 0), effort_on_first);
    Picker *picker = picker_new(&program, coverage, corpus, frontier);
    Rng rng = {1};
    unsigned picks = 0;
    for (int i = 0; i < 1000; i++)
        picks += picker_next(picker, 0, &rng)->index == 0;
    picker_free(picker);
    corpus_free(corpus);
    coverage_free(coverage);
    program_free(&program);
    return picks;
}

TEST(entries_at_the_frontier_and_with_little_effort_come_first) {
    assert_in_range(picks_of_first(false, 0), 450, 550);
    assert_in_range(picks_of_first(true, 0), 620, 1000);
    assert_in_range(picks_of_first(false, 100), 0, 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_follows_yield_down_to_a_floor),
        cmocka_unit_test(the_time_of_an_idle_share_is_not_spread_evenly),
        cmocka_unit_test(a_floor_falls_only_for_a_rival_that_yields_more),
        cmocka_unit_test(a_fixed_share_ignores_yield),
        cmocka_unit_test(entries_at_the_frontier_and_with_little_effort_come_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
