#include "unit.h"

#include "base/clock.h"
#include "schedule/timeout.h"

#define MOST_MS 1000U
#define QUICK 20000U

/* Lets time pass, of which `percent` goes to timeouts. Returns the timeout afterwards. */
static unsigned after(Timeout *timeout, Spending *spending, uint64_t ms, uint64_t percent) {
    spending->now += ms * NANOS_PER_MILLI;
    spending->on_runs += ms * NANOS_PER_MILLI;
    spending->on_timeouts += ms * NANOS_PER_MILLI * percent / 100;
    spending->timeouts += ms * percent / 100 / timeout->ms;
    timeout_adapt(timeout, *spending);
    return timeout->ms;
}

TEST(it_starts_above_the_seeds_and_within_the_limit) {
    assert_int_equal(timeout_start((Spending){.slowest = QUICK}, QUICK, MOST_MS, false).ms, 10);
    assert_int_equal(timeout_start((Spending){.slowest = QUICK}, QUICK, MOST_MS, true).ms, 100);
    Spending slow = {.slowest = 70 * NANOS_PER_MILLI};
    assert_int_equal(timeout_start(slow, QUICK, MOST_MS, false).ms, 141);
    assert_int_equal(timeout_start(slow, 30 * NANOS_PER_MILLI, MOST_MS, false).ms, 241);
    assert_int_equal(timeout_start(slow, QUICK, 90, false).ms, 90);
}

TEST(it_follows_the_time_that_is_lost) {
    Spending spending = {.slowest = QUICK};
    Timeout timeout = timeout_start(spending, QUICK, MOST_MS, false);
    assert_int_equal(after(&timeout, &spending, 5000, 0), 10);
    assert_int_equal(after(&timeout, &spending, 500, 2), 10);
    assert_int_equal(after(&timeout, &spending, 4500, 0), 20);
    assert_int_equal(after(&timeout, &spending, 5000, 2), 20);
    assert_int_equal(after(&timeout, &spending, 5000, 20), 10);
    assert_int_equal(after(&timeout, &spending, 5000, 20), 10);
}

TEST(a_constant_hang_lowers_it_at_once_but_not_below_the_entries) {
    Spending spending = {.slowest = QUICK};
    Timeout timeout = timeout_start(spending, QUICK, MOST_MS, false);
    spending.slowest = 2 * NANOS_PER_MILLI;
    assert_int_equal(after(&timeout, &spending, 50, 90), 10);
    assert_int_equal(after(&timeout, &spending, 100, 90), 5);
    spending.slowest = 4 * NANOS_PER_MILLI;
    assert_int_equal(after(&timeout, &spending, 1, 0), 9);

    timeout = timeout_start(spending, QUICK, MOST_MS, true);
    assert_int_equal(after(&timeout, &spending, 1000, 90), 100);
}

TEST(one_long_timeout_of_another_variant_changes_nothing) {
    Timeout timeout = timeout_start((Spending){.slowest = QUICK}, QUICK, MOST_MS, false);
    uint64_t nanos = 200 * NANOS_PER_MILLI;
    timeout_adapt(&timeout, (Spending){nanos, nanos, nanos, QUICK, 1});
    assert_int_equal(timeout.ms, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_starts_above_the_seeds_and_within_the_limit),
        cmocka_unit_test(it_follows_the_time_that_is_lost),
        cmocka_unit_test(a_constant_hang_lowers_it_at_once_but_not_below_the_entries),
        cmocka_unit_test(one_long_timeout_of_another_variant_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
