#include "table.h"

#include "base/rng.h"
#include "coverage/coverage.h"

TEST(a_table_is_read) {
    Table table = sample_table();
    Program program = {0};
    assert_true(add_table(&program, &table, sizeof table));
    assert_int_equal(program.edge_count, 8);
    assert_int_equal(program.hoisted_count, 1);
    const Site *site = program_site_of(&program, 7);
    assert_string_equal(site->file, "a.c");
    assert_int_equal(site->line, 4);
    assert_int_equal(site->constants[1], 20);
    assert_null(program_site_of(&program, 8));
    program_free(&program);
}

/* Whatever is accepted must be safe to walk, which the sanitized build checks. */
TEST(a_damaged_table_is_refused_or_harmless) {
    Rng rng = {1};
    unsigned refused = 0;
    for (int round = 0; round < 300; round++) {
        Table table = sample_table();
        for (int damage = 0; damage < 2; damage++)
            ((uint8_t *)&table)[rng_below(&rng, sizeof table)] ^= 1U << rng_below(&rng, 8);
        Program program = {0};
        if (add_table(&program, &table, sizeof table)) {
            uint8_t published[TABLE_COUNTERS];
            Coverage *coverage = coverage_new(&program, published, true);
            for (uint32_t counter = 0; counter < TABLE_COUNTERS; counter++)
                assert_in_range(coverage_worth(coverage, counter), 1, TABLE_COUNTERS);
            coverage_free(coverage);
        } else {
            refused++;
        }
        program_free(&program);
    }
    assert_in_range(refused, 100, 290);

    Table table = sample_table();
    Program program = {0};
    assert_false(add_table(&program, &table, sizeof table - 8));
    program_free(&program);
}

TEST(edges_and_buckets_are_new_once) {
    Table table = sample_table();
    Program program = {0};
    uint8_t published[TABLE_COUNTERS];
    add_table(&program, &table, sizeof table);
    Coverage *coverage = coverage_new(&program, published, true);

    assert_int_equal(coverage_judge(coverage, TRACE(HIT(0, 1), HIT(1, 4))).edges, 2);
    assert_int_equal(coverage_merge(coverage, TRACE(HIT(0, 1), HIT(1, 4))).edges, 2);
    assert_int_equal(coverage_merge(coverage, TRACE(HIT(0, 1), HIT(1, 7))).features, 0);
    Novelty novelty = coverage_merge(coverage, TRACE(HIT(1, 8), HIT(9, 1)));
    assert_int_equal(novelty.features, 2);
    assert_int_equal(novelty.edges, 0);
    assert_int_equal(published[1], 8 | 16);
    coverage_free(coverage);

    coverage = coverage_new(&program, published, false);
    assert_int_equal(coverage_merge(coverage, TRACE(HIT(9, 1))).features, 0);
    coverage_free(coverage);
    program_free(&program);
}

TEST(the_frontier_moves_and_counts_what_lies_behind) {
    Table table = sample_table();
    Program program = {0};
    uint8_t published[TABLE_COUNTERS];
    add_table(&program, &table, sizeof table);
    Coverage *coverage = coverage_new(&program, published, true);

    coverage_merge(coverage, TRACE(HIT(0, 1), HIT(1, 1)));
    assert_true(coverage_on_frontier(coverage, 0));
    assert_false(coverage_on_frontier(coverage, 1));
    assert_int_equal(coverage_worth(coverage, 2), 6);

    coverage_merge(coverage, TRACE(HIT(2, 1), HIT(3, 1), HIT(8, 1)));
    assert_false(coverage_on_frontier(coverage, 0));
    assert_true(coverage_on_frontier(coverage, 1));
    assert_int_equal(coverage_worth(coverage, 4), 3);

    coverage_merge(coverage, TRACE(HIT(4, 1), HIT(6, 1), HIT(7, 1)));
    assert_false(coverage_on_frontier(coverage, 2));
    coverage_free(coverage);
    program_free(&program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_is_read),
        cmocka_unit_test(a_damaged_table_is_refused_or_harmless),
        cmocka_unit_test(edges_and_buckets_are_new_once),
        cmocka_unit_test(the_frontier_moves_and_counts_what_lies_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
