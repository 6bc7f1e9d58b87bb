#include "unit.h"

#include "containment/landlock.h"

TEST(each_version_says_what_it_lacks) {
    assert_contains(landlock_gap(0, true), "no Landlock");
    assert_contains(landlock_gap(2, false), "truncating your files (Linux 6.2) or from using");
    assert_null(strstr(landlock_gap(2, true), "TCP"));
    assert_contains(landlock_gap(3, false), "TCP (Linux 6.7)");
    assert_null(landlock_gap(3, true));
    assert_null(landlock_gap(4, false));
}

TEST(a_place_holds_only_what_is_below_it) {
    PathList places = {(char *[]){"/a/b"}, 1, 1}, root = {(char *[]){"/"}, 1, 1};
    assert_true(path_list_covers(&places, "/a/b") && path_list_covers(&places, "/a/b/c"));
    assert_false(path_list_covers(&places, "/a/bc") || path_list_covers(&places, "/a"));
    assert_true(path_list_covers(&root, "/a"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_version_says_what_it_lacks),
        cmocka_unit_test(a_place_holds_only_what_is_below_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
