#include "unit.h"

#include "executor/modes/snapshot_check.h"

static unsigned samples_in(SnapshotCheck *check, unsigned batches, uint32_t size) {
    unsigned samples = 0;
    for (unsigned i = 0; i < batches; i++) {
        uint32_t chosen = snapshot_check_choose(check, size, 0);
        assert_in_range(chosen, 0, size);
        samples += chosen < size;
    }
    return samples;
}

TEST(samples_are_dense_at_first_and_then_rare_but_steady) {
    SnapshotCheck check = {0};
    assert_int_equal(samples_in(&check, 3, 0), 0);
    assert_int_equal(samples_in(&check, 4, 1), 4);
    assert_in_range(samples_in(&check, 1000, 1), 15, 30);
    samples_in(&check, 1000, 100);
    assert_in_range(samples_in(&check, 10000, 100), 55, 65);
}

TEST(samples_wait_for_the_clock_if_they_have_a_slow_start_to_do) {
    SnapshotCheck check = {0};
    assert_int_equal(snapshot_check_choose(&check, 1, 3000), 0);
    assert_int_equal(snapshot_check_choose(&check, 100, 3000), 100);
    check.next_nanos = 0;
    assert_int_equal(snapshot_check_choose(&check, 100, 3000), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_dense_at_first_and_then_rare_but_steady),
        cmocka_unit_test(samples_wait_for_the_clock_if_they_have_a_slow_start_to_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
