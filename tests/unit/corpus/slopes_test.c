#include "unit.h"

#include "corpus/slopes.h"

static void note(Slopes *slopes, uint32_t counter, uint64_t distance, Bytes input, Bytes parent) {
    slopes_note(slopes, &(Step){counter, 1, distance, 1000, input, parent, false});
}

TEST(a_slope_begins_when_its_distance_varies_and_knows_its_step) {
    Slopes *slopes = slopes_new();
    note(slopes, 7, UINT64_C(1) << 40, TEXT("far"), TEXT(""));
    note(slopes, 7, 100, TEXT("abcd"), TEXT("abcd"));
    assert_null(slopes_best(slopes));
    note(slopes, 7, 90, TEXT("abXYcd"), TEXT("abcd"));
    const Slope *slope = slopes_best(slopes);
    assert_true(bytes_equal(buffer_bytes(&slope->input), TEXT("abXYcd")));
    assert_int_equal(slope->focus, 3);
    assert_int_equal(slope->growth, 2);

    note(slopes, 7, 91, TEXT("a"), TEXT("abXYcd"));
    note(slopes, 7, 90, TEXT("abXYcde"), TEXT("abXYcd"));
    assert_true(bytes_equal(buffer_bytes(&slope->input), TEXT("abXYcd")));
    note(slopes, 7, 90, TEXT("abXYc"), TEXT("abXYcd"));
    assert_true(bytes_equal(buffer_bytes(&slope->input), TEXT("abXYc")));
    assert_int_equal(slopes_nearest(slopes, 7), 90);

    slopes_drop(slopes, slopes_best(slopes));
    slopes_note(slopes, &(Step){8, 1, 100, 1000, TEXT("b"), TEXT("a"), true});
    assert_int_equal(slopes_best(slopes)->counter, 8);
    slopes_free(slopes);
}

TEST(one_that_rises_outlasts_thousands_that_do_not) {
    Slopes *slopes = slopes_new();
    for (uint64_t distance = 100; distance > 50; distance -= 10)
        note(slopes, 0, distance, TEXT("a"), TEXT(""));
    for (uint32_t counter = 1; counter < 5000; counter++) {
        note(slopes, counter, 100, TEXT("a"), TEXT(""));
        note(slopes, counter, 10, TEXT("b"), TEXT("a"));
    }
    assert_int_equal(slopes_best(slopes)->counter, 0);
    slopes_best(slopes)->idle = 1000;
    assert_int_not_equal(slopes_best(slopes)->counter, 0);
    size_t count = 0;
    for (Slope *slope; (slope = slopes_best(slopes)); count++)
        slopes_drop(slopes, slope);
    assert_int_equal(count, 256);
    slopes_free(slopes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slope_begins_when_its_distance_varies_and_knows_its_step),
        cmocka_unit_test(one_that_rises_outlasts_thousands_that_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
