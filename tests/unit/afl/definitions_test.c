#include "unit.h"

#include "afl/definitions.h"
#include "base/rng.h"

#include <string.h>

TEST(quotes_hold_spaces_and_the_last_definition_counts) {
    PathList list = {0};
    assert_true(definitions_parse(" B='x \"y' AB=1=2\tA= AB=\"\" A1=it's\r\n", &list, &(Error){0}));
    assert_int_equal(list.count, 4);
    assert_string_equal(definitions_find(&list, "B"), "x \"y");
    assert_string_equal(definitions_find(&list, "AB"), "");
    assert_string_equal(definitions_find(&list, "A=anything"), "");
    assert_string_equal(definitions_find(&list, "A1"), "it's");
    assert_null(definitions_find(&list, "C"));
    path_list_free(&list);
}

TEST(the_wrong_part_is_quoted) {
    static const char *const wrong[] = {"B", "=1", "1B=2", "B-C=1", "B='x"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        PathList list = {0};
        Error error;
        char *text = memory_format("A=1 %s", wrong[i]);
        assert_false(definitions_parse(text, &list, &error));
        assert_string_equal(strstr(error.message, "at: ") + 4, wrong[i]);
        path_list_free(&list);
        free(text);
    }
}

TEST(whatever_is_read_is_spelt_so_that_it_reads_the_same) {
    static const char *const pieces[] = {" A=", " B=", "C=", "'", "\"", " ", "x", "="};
    Rng rng = {1};
    unsigned accepted = 0;
    for (unsigned round = 0; round < 20000; round++) {
        char text[64] = "D=";
        for (size_t i = 0, size = 2; i < 6; i++)
            size = (size_t)(stpcpy(text + size, pieces[rng_below(&rng, COUNT_OF(pieces))]) - text);
        PathList first = {0}, second = {0};
        if (definitions_parse(text, &first, &(Error){0})) {
            char *spelt = definitions_spell(&first);
            assert_true(definitions_parse(spelt, &second, &(Error){0}));
            assert_int_equal(first.count, second.count);
            for (size_t i = 0; i < first.count; i++)
                assert_string_equal(first.items[i], second.items[i]);
            accepted++;
            free(spelt);
        }
        path_list_free(&first);
        path_list_free(&second);
    }
    assert_true(accepted > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_hold_spaces_and_the_last_definition_counts),
        cmocka_unit_test(the_wrong_part_is_quoted),
        cmocka_unit_test(whatever_is_read_is_spelt_so_that_it_reads_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
