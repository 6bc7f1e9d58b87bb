#include "unit.h"

#include "checker/leak_suspects.h"

static bool is_suspected(LeakSuspects *suspects, uint32_t path, int32_t blocks_left) {
    size_t before = sequence_length(&suspects->likely);
    leak_suspects_note(
        suspects, &(Run){.input = TEXT("a"), .nanos = 1, .hits = path, .blocks_left = blocks_left},
        1);
    return sequence_length(&suspects->likely) > before;
}

TEST(a_run_is_suspected_for_a_new_count_or_for_more_than_its_path_leaves) {
    LeakSuspects *suspects = memory_new(1, sizeof *suspects);
    assert_false(is_suspected(suspects, 1, 0));
    assert_true(is_suspected(suspects, 2, 3));
    assert_false(is_suspected(suspects, 2, 3));
    assert_false(is_suspected(suspects, 3, 3));
    assert_true(is_suspected(suspects, 1, 3));
    leak_suspects_free(suspects);
    free(suspects);
}

TEST(a_run_is_suspected_for_a_new_mark_and_trusted_only_if_all_were_searched) {
    LeakSuspects *suspects = memory_new(1, sizeof *suspects);
    Run run = {.input = TEXT("a"), .nanos = 1, .leaks_searched = true};
    assert_false(leak_suspects_are_complete(suspects));
    static const uint32_t marks[] = {0, 7, 7, 8, 0, 7};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        run.leak_mark = marks[i];
        leak_suspects_note(suspects, &run, 1);
    }
    assert_int_equal(sequence_length(&suspects->likely), 2);
    assert_true(leak_suspects_are_complete(suspects));
    assert_false(is_suspected(suspects, 1, 0));
    assert_false(leak_suspects_are_complete(suspects));
    leak_suspects_free(suspects);
    free(suspects);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_suspected_for_a_new_count_or_for_more_than_its_path_leaves),
        cmocka_unit_test(a_run_is_suspected_for_a_new_mark_and_trusted_only_if_all_were_searched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
