#include "unit.h"

#include "base/rng.h"
#include "base/text.h"
#include "cli/harness/options_file.h"

#define ANY(rng, ...)                                                                              \
    ((const char *const[]){__VA_ARGS__})[rng_below(rng, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static void add_line(Buffer *text, Rng *rng, const char *key, const char *value) {
    text_add(text, "%s%s", ANY(rng, "", "  ", "\t"), key);
    if (value)
        text_add(text, "%s%s", ANY(rng, "=", " = ", ":", "\t: "), value);
    text_add(text, "%s%s", ANY(rng, "", " ", " # a = b", "\t; [c]"),
             ANY(rng, "\n", "\r\n", "\r", "\n\n", "\n# d\n"));
}

TEST(the_way_of_writing_makes_no_difference) {
    Rng rng = {1};
    for (size_t round = 0; round < 500; round++) {
        Buffer text = {0};
        OptionsFile file = {0};
        text_add(&text, "%s", ANY(&rng, "", "\xef\xbb\xbf"));
        add_line(&text, &rng, ANY(&rng, "[libfuzzer]", "[ LibFuzzer ]"), NULL);
        add_line(&text, &rng, "dict", "first");
        add_line(&text, &rng, ANY(&rng, "dict", "DICT"), "C#:x=y.dict");
        add_line(&text, &rng, "[asan]", NULL);
        add_line(&text, &rng, "dict", "0");
        assert_true(options_file_parse(&file, "a", buffer_bytes(&text), &(Error){0}));
        assert_int_equal(file.count, 2);
        assert_string_equal(file.items[0].section, "libfuzzer");
        assert_string_equal(file.items[0].key, "dict");
        assert_string_equal(file.items[0].value, "C#:x=y.dict");
        assert_string_equal(file.items[1].section, "asan");
        options_file_free(&file);
        buffer_free(&text);
    }
}

TEST(any_text_gives_options_or_a_line) {
    Rng rng = {2};
    for (size_t round = 0; round < 5000; round++) {
        Buffer text = {0};
        OptionsFile file = {0};
        Error error = {0};
        for (size_t i = rng_below(&rng, 12); i > 0; i--)
            text_add(&text, "%s",
                     ANY(&rng, "[s]\n", "[", "]", "k", "=", "\n", "\r", " ", "#", "\xef"));
        if (!options_file_parse(&file, "a.options", buffer_bytes(&text), &error))
            assert_contains(error.message, "a.options:");
        for (size_t i = 0; i < file.count; i++)
            assert_true(file.items[i].key[0] == 'k' && !strpbrk(file.items[i].value, "\r\n"));
        options_file_free(&file);
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_way_of_writing_makes_no_difference),
        cmocka_unit_test(any_text_gives_options_or_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
