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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_suspected_for_a_new_count_or_for_more_than_its_path_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
