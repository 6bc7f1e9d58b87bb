#include "unit.h"

#include "base/rng.h"
#include "cli/commands/commands.h"
#include "cli/options/quantity.h"

#include <string.h>

static const Syntax *fuzz_syntax(void) {
    return &commands_find("fuzz")->syntax;
}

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
    assert_true(options_parse(fuzz_syntax(), words, &arguments, &error));
    assert_int_equal(arguments.workers.value, 4);
    assert_int_equal(arguments.seeds.count, 2);
    assert_int_equal(arguments.target.timeout_ms.value, 2000);
    assert_int_equal(arguments.without, technique_set("solver taint"));
    assert_int_equal(setting_or(arguments.runs, 9), 0);
    assert_false(arguments.seed.given);
    assert_int_equal(arguments.target.command.count, 3);
    assert_string_equal(arguments.target.command.items[2], "--");
    assert_null(arguments.target.command.items[3]);
    options_free(&arguments);
}

TEST(memory_takes_units) {
    static const struct {
        const char *text;
        uint64_t megabytes;
    } good[] = {{"50", 50},    {"none", 0},  {"50M", 50},    {"2G", 2048},
                {"2gb", 2048}, {"1025k", 2}, {"1T", 1 << 20}};
    static const char *const bad[] = {"", "G", "1x", "1GG", "-1", "None", "99999999999T"};
    uint64_t megabytes = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(quantity_megabytes(good[i].text, &megabytes));
        assert_int_equal(megabytes, good[i].megabytes);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(quantity_megabytes(bad[i], &megabytes));
}

TEST(a_command_line_of_afl_fuzz_is_understood) {
    char *words[] = {"-i-", "-M",     "main", "-t", "500+", "-m", "none", "-V9", "-D", "-c",
                     "0",   "-pfast", "-L",   "-1", "-G",   "64", "./t",  "-d",  "@@", NULL};
    Arguments arguments = {0};
    Error error = {0};
    assert_true(options_parse(fuzz_syntax(), words, &arguments, &error));
    assert_true(arguments.resume && arguments.target.timeout_is_ceiling);
    assert_int_equal(arguments.seeds.count, 0);
    assert_string_equal(arguments.instance, "main");
    assert_int_equal(arguments.target.timeout_ms.value, 500);
    assert_int_equal(setting_or(arguments.target.memory_mb, 1), 0);
    assert_int_equal(arguments.time_ms.value, 9000);
    assert_int_equal(arguments.target.max_len.value, 64);
    assert_int_equal(arguments.notices.count, 4);
    assert_int_equal(arguments.target.command.count, 3);
    options_free(&arguments);
}

TEST(what_another_fuzzer_means_is_not_misread) {
    static char *const cases[][2] = {{"-Q", "-Q is not supported: the target must be built"},
                                     {"-max_len=9", "libFuzzer's flags"},
                                     {"-fork=2", "libFuzzer's flags"},
                                     {"-dict", "unknown option -dict"},
                                     {"-p", "-p needs a value"},
                                     {"-t+", "--timeout takes a time"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arguments arguments = {0};
        Error error = {0};
        assert_false(
            options_parse(fuzz_syntax(), (char *[]){cases[i][0], NULL}, &arguments, &error));
        assert_non_null(strstr(error.message, cases[i][1]));
        options_free(&arguments);
    }
}

TEST(no_two_options_of_a_command_are_spelled_alike) {
    for (size_t i = 0; commands[i]; i++) {
        const Syntax *syntax = &commands[i]->syntax;
        for (const Option *a = syntax->options; a->name; a++) {
            for (const Option *b = syntax->options; b < a; b++)
                assert_true(strcmp(a->name, b->name) != 0 &&
                            (!a->letter || a->letter != b->letter));
            for (const AflFlag *flag = syntax->afl_flags; a->letter && flag && flag->letters;
                 flag++)
                assert_null(strchr(flag->letters, a->letter));
        }
    }
}

TEST(noise_is_read_or_refused_with_a_reason) {
    static const char alphabet[] = "----=+,imtMwFdp1G";
    static const char *const names[] = {"fuzz", "audit", "tmin"};
    Rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        char letters[3][5] = {0};
        for (size_t i = 0; i < 12; i++)
            letters[i / 4][i % 4] = alphabet[rng_below(&rng, sizeof alphabet)];
        Arguments arguments = {0};
        Error error = {0};
        bool ok =
            options_parse(&commands_find(names[rng_below(&rng, COUNT_OF(names))])->syntax,
                          (char *[]){letters[0], letters[1], letters[2], NULL}, &arguments, &error);
        assert_int_equal(ok, !error.message[0]);
        options_free(&arguments);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_take_units),
        cmocka_unit_test(values_may_be_joined_and_the_target_is_left_alone),
        cmocka_unit_test(memory_takes_units),
        cmocka_unit_test(a_command_line_of_afl_fuzz_is_understood),
        cmocka_unit_test(what_another_fuzzer_means_is_not_misread),
        cmocka_unit_test(no_two_options_of_a_command_are_spelled_alike),
        cmocka_unit_test(noise_is_read_or_refused_with_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
