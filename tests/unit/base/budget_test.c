#include "unit.h"

#include "base/budget.h"

TEST(a_debt_is_worked_off_at_the_share) {
    Budget budget = {.in_hand = 100, .thousandths = 25};
    budget_spend(&budget, 150);
    assert_int_equal(budget_left(budget, 0), -50);
    assert_int_equal(budget_left(budget, 2000), 0);
    budget_refund(&budget, 7);
    assert_int_equal(budget_left(budget, 4000), 57);
}

TEST(years_of_work_do_not_overflow) {
    assert_int_equal(budget_left((Budget){0, 500}, UINT64_C(1) << 62), INT64_C(1) << 61);
}

TEST(settling_bounds_savings_and_debts) {
    Budget budget = {.thousandths = 100};
    budget_settle(&budget, 1000000, -30, 20);
    assert_int_equal(budget_left(budget, 0), 20);
    budget_spend(&budget, 1000);
    budget_settle(&budget, 10, -30, 20);
    assert_int_equal(budget_left(budget, 0), -30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_debt_is_worked_off_at_the_share),
        cmocka_unit_test(years_of_work_do_not_overflow),
        cmocka_unit_test(settling_bounds_savings_and_debts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
