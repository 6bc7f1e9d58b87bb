#include "unit.h"

#include "diagnosis/kinds.h"

#include <string.h>

TEST(every_event_has_one_kind) {
    for (KindEvent event = EVENT_NONE + 1; event <= EVENT_OTHER; event++) {
        unsigned count = 0;
        for (const BugKind *row = kinds; row->name; row++)
            count += row->event == event;
        assert_int_equal(count, 1);
    }
}

TEST(names_fit_a_path_and_no_row_hides_another) {
    for (const BugKind *row = kinds; row->name; row++) {
        assert_int_equal(strspn(row->name, "abcdefghijklmnopqrstuvwxyz-"), strlen(row->name));
        assert_ptr_equal(kind_named(row->name), row);
        for (const BugKind *earlier = kinds; row->signal && earlier < row; earlier++)
            assert_int_not_equal(earlier->signal, row->signal);
    }
}

TEST(a_kind_that_only_a_sanitizer_knows_is_a_plain_crash) {
    const BugKind *row = kind_named("container-overflow");
    assert_int_equal(row->traits, 0);
    assert_int_equal(row->artifact, ARTIFACT_CRASH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_has_one_kind),
        cmocka_unit_test(names_fit_a_path_and_no_row_hides_another),
        cmocka_unit_test(a_kind_that_only_a_sanitizer_knows_is_a_plain_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
