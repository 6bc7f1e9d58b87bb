#include "unit.h"

#include "base/memory.h"
#include "base/rng.h"
/* The runtime as a whole takes over the program that it is linked into. */
#include "runtime/fast_io/printf_length.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdio.h>

#define ROUNDS 100000U

/* Returns whether the length was worked out. */
static bool agrees(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = mirage_printf_length(format, arguments);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): only a copy was used */
    int expected = length < 0 ? length : vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length != expected)
        fail_msg("\"%s\" makes %d characters, not %d", format, expected, length);
    return length >= 0;
}

#define PICK(rng, ...)                                                                             \
    ((const char *[]){__VA_ARGS__})[rng_next(rng) % COUNT_OF(((const char *[]){__VA_ARGS__}))]

static char *make_format(Rng *rng, const char *conversion) {
    const char *first = PICK(rng, "", "", "-", "+", " ", "#", "0");
    const char *second = PICK(rng, "", "#", "+", "0"), *width = PICK(rng, "", "", "1", "7", "23");
    const char *precision = PICK(rng, "", "", ".", ".0", ".1", ".3", ".25");
    return memory_format("a%%%%%%%s%s%s%s%s.", first, second, width, precision, conversion);
}

static uint64_t near_a_boundary(Rng *rng) {
    uint64_t value = 1, base = rng_next(rng) % 2 ? 10 : 2;
    for (uint64_t steps = rng_next(rng) % (base == 2 ? 65 : 20); steps; steps--)
        value *= base;
    value += rng_next(rng) % 3 - 1;
    return rng_next(rng) % 4 ? value : -value;
}

TEST(integers_have_libcs_length) {
    Rng rng = {1};
    for (unsigned i = 0; i < ROUNDS; i++) {
        const char *size = PICK(&rng, "", "h", "hh", "l", "ll", "z", "j", "t");
        char *conversion = memory_format("%s%s", size, PICK(&rng, "d", "i", "u", "o", "x", "X"));
        char *format = make_format(&rng, conversion);
        uint64_t value = near_a_boundary(&rng);
        assert_true(size[0] && size[0] != 'h' ? agrees(format, value) : agrees(format, (int)value));
        free(conversion);
        free(format);
    }
}

TEST(fractions_have_libcs_length_or_are_left_to_it) {
    Rng rng = {2};
    unsigned measured = 0;
    for (unsigned i = 0; i < ROUNDS; i++) {
        char *format = make_format(&rng, PICK(&rng, "f", "F", "lf"));
        double fractions[] = {0, 0.4, 0.5, 0.96, 0.9999999, -0.0001};
        measured += agrees(format, (double)(int64_t)near_a_boundary(&rng) +
                                       fractions[rng_next(&rng) % COUNT_OF(fractions)]);
        free(format);
    }
    assert_in_range(measured, ROUNDS / 2, ROUNDS - 1);
    assert_true(agrees("%f %.0f", -0.0, 1e-320));
}

TEST(strings_and_stars_have_libcs_length) {
    Rng rng = {3};
    for (unsigned i = 0; i < ROUNDS / 10; i++) {
        char *format = make_format(&rng, "s%c%*.*s%*.*d");
        int width = (int)(rng_next(&rng) % 21) - 10, precision = (int)(rng_next(&rng) % 9) - 2;
        const char *text = PICK(&rng, "", "a", "caf\xc3\xa9 \xff");
        assert_true(agrees(format, text, 0, width, precision, text, width, precision, i % 3));
        free(format);
    }
}

TEST(what_is_rare_or_does_more_is_left_to_libc) {
    int count = 0;
    assert_false(agrees("%n", &count) || agrees("%m") || agrees("%1$d", 1) || agrees("%'d", 1) ||
                 agrees("%ls", L"a") || agrees("%lc", 'a') || agrees("%s", NULL) || agrees("%") ||
                 agrees("%5000d", 1) || agrees("%*d", INT32_MIN, 1) || agrees("%Lf", 1.0L) ||
                 agrees("%llf", 1.0L) || agrees("%g", 1.0) || agrees("%f", __builtin_inf()) ||
                 agrees("%99999999999999999999999d", 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_have_libcs_length),
        cmocka_unit_test(fractions_have_libcs_length_or_are_left_to_it),
        cmocka_unit_test(strings_and_stars_have_libcs_length),
        cmocka_unit_test(what_is_rare_or_does_more_is_left_to_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
