#include "unit.h"

#include "base/rng.h"
#include "base/text.h"
#include "diagnosis/leaks.h"

static const char report[] = "==1==ERROR: LeakSanitizer: detected memory leaks\n\n"
                             "Direct leak of 7 byte(s) in 1 object(s) allocated from:\n"
                             "    #0 0x55 in malloc (/a+0x1) @(/my (new) dir/a+0x10)\n"
                             "    #1 0x56 in f(int) a.c:3 @(/lib/libstdc++.so+0xbeef)\n\n"
                             "Indirect leak of 9 byte(s) in 1 object(s) allocated from:\n"
                             "    #0 0x55 in malloc @(/a+0x20)\n\n";

TEST(direct_leaks_count_and_indirect_ones_only_by_themselves) {
    LeakList leaks = {0};
    leaks_read(&leaks, TEXT(report));
    assert_int_equal(leaks.count, 1);
    assert_int_equal(leaks.items[0].frame_count, 2);
    assert_string_equal(leaks.items[0].frames[0].module, "/my (new) dir/a");
    assert_string_equal(leaks.items[0].frames[1].module, "/lib/libstdc++.so");
    assert_int_equal(leaks.items[0].frames[1].address, 0xbeef);
    leaks_free(&leaks);
    leaks_read(&leaks, text_bytes(strstr(report, "Indirect")));
    assert_int_equal(leaks.items[0].frames[0].address, 0x20);
    leaks_free(&leaks);
}

TEST(the_first_stack_and_the_marks_are_left_out) {
    Buffer text = {0};
    leaks_tidy_report(&text, TEXT("mail @(home)\n    #0 0x55 in g @(/a+0x1)\n\nfreed:\n    #0 0x56 "
                                  "in f(int) @(/a+0x2)\nlast"));
    char *tidy = text_take(&text);
    assert_string_equal(tidy, "mail @(home)\n\nfreed:\n    #0 0x56 in f(int)\nlast\n");
    free(tidy);
}

TEST(damaged_reports_are_read_within_their_bounds) {
    Rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        size_t size = 1 + rng_below(&rng, sizeof report - 1);
        uint8_t *text = memory_copy(report, size);
        for (size_t i = rng_below(&rng, 6); i > 0; i--) {
            uint8_t byte = (uint8_t)report[rng_below(&rng, sizeof report)];
            text[rng_below(&rng, size)] = byte;
        }
        LeakList leaks = {0};
        Buffer plain = {0};
        leaks_read(&leaks, (Bytes){text, size});
        leaks_tidy_report(&plain, (Bytes){text, size});
        assert_in_range(leaks.count, 0, 1);
        assert_in_range(plain.size, 0, size + 1);
        leaks_free(&leaks);
        buffer_free(&plain);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_leaks_count_and_indirect_ones_only_by_themselves),
        cmocka_unit_test(the_first_stack_and_the_marks_are_left_out),
        cmocka_unit_test(damaged_reports_are_read_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
