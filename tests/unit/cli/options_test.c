#include "unit.h"

#include "cli/options.h"
#include "cli/quantity.h"

TEST(times_take_units) {
    static const struct {
        const char *text;
        uint64_t ms;
    } good[] = {{"90", 90000},     {"90s", 90000}, {"10m", 600000}, {"1.5h", 5400000},
                {"2d", 172800000}, {"20ms", 20},   {"0.0001", 1}};
    static const char *const bad[] = {
        "", "s", "-1", "1.", "1,5", "1e3", "1 s", "1h30m", "99999999999999999d"};
    uint64_t ms = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(quantity_time(good[i].text, 1000, &ms));
        assert_int_equal(ms, good[i].ms);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(quantity_time(bad[i], 1000, &ms));
    assert_false(quantity_count("18446744073709551616", &ms));
}

TEST(values_may_be_joined_and_the_target_is_left_alone) {
    char *words[] = {"-j4",       "-i",           "a",      "--input=b", "--timeout", "2s",
                     "--without", "solver,taint", "--runs", "1",         "--runs=0",  "--",
                     "./t",       "-j",           "--",     NULL};
    Arguments arguments = {0};
    Error error = {0};
    assert_true(options_parse(COMMAND_FUZZ, words, &arguments, &error));
    assert_int_equal(arguments.workers.value, 4);
    assert_int_equal(arguments.seeds.count, 2);
    assert_int_equal(arguments.target.timeout_ms.value, 2000);
    assert_int_equal(arguments.without, 1U << FEATURE_SOLVER | 1U << STAGE_TAINT);
    assert_int_equal(setting_or(arguments.runs, 9), 0);
    assert_false(arguments.seed.given);
    assert_int_equal(arguments.target.command.count, 3);
    assert_string_equal(arguments.target.command.items[2], "--");
    assert_null(arguments.target.command.items[3]);
    options_free(&arguments);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_take_units),
        cmocka_unit_test(values_may_be_joined_and_the_target_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
