#include "unit.h"

#include "stages/techniques.h"

TEST(every_row_is_sound) {
    assert_true(technique_count() <= MAX_TECHNIQUES);
    for (size_t i = 0; i < technique_count(); i++) {
        Technique row = technique_at(i);
        bool first_of_its_name = (size_t)__builtin_ctzll(technique_set(row.name)) == i;
        assert_int_equal(first_of_its_name, row.summary != NULL);
        assert_int_equal(row.stage != NULL, row.least_share > 0);
        assert_true(!row.credits || technique_set(row.credits));
        for (const char *need = row.needs; need; need = strchr(need + 1, ' '))
            assert_int_not_equal(technique_set(need), technique_set(strchr(need + 1, ' ')));
    }
}

TEST(what_needs_a_technique_goes_with_it) {
    assert_int_equal(technique_closure(technique_set("phantom")),
                     technique_set("phantom transplant climb state"));
    TechniqueSet papers = technique_set(
        "seeds havoc trim taint phantom transplant custom aim options snapshot deferral checks");
    TechniqueSet without = technique_closure(technique_set("solver"));
    for (size_t i = 0; i < technique_count(); i++)
        assert_int_not_equal(without >> i & 1, papers >> i & 1);
}

TEST(a_name_is_matched_whole) {
    assert_int_equal(technique_set("hav havocs"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_sound),
        cmocka_unit_test(what_needs_a_technique_goes_with_it),
        cmocka_unit_test(a_name_is_matched_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
