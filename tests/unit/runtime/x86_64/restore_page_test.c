#include "unit.h"

#include "base/rng.h"
/* The runtime as a whole takes over the program that it is linked into. */
#include "runtime/x86_64/restore_page.c" /* NOLINT(bugprone-suspicious-include) */

TEST(every_version_undoes_a_change_to_any_byte) {
    static Page page, copy;
    Rng rng = {1};
    for (size_t at = 0; at < sizeof copy; at++)
        ((uint8_t *)&copy)[at] = (uint8_t)rng_next(&rng);

    RestorePage *versions[RESTORE_PAGE_VERSIONS];
    for (size_t i = mirage_restore_page_versions(versions); i-- > 0;) {
        page = (Page){0};
        assert_true(versions[i](&page, &copy));
        for (size_t at = 0; at < sizeof page; at++) {
            assert_false(versions[i](&page, &copy));
            ((uint8_t *)&page)[at] ^= 1U << at % 8;
            assert_true(versions[i](&page, &copy));
            assert_memory_equal(&page, &copy, sizeof page);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_undoes_a_change_to_any_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
