#include "unit.h"

#include "base/memory.h"
#include "base/rng.h"
#include "base/text.h"

#include <jansson.h>

static void expect_text(Buffer *text, const char *expected) {
    char *string = text_take(text);
    assert_string_equal(string, expected);
    free(string);
}

TEST(printable_keeps_text_and_escapes_the_rest) {
    Buffer text = {0};
    text_add_printable(&text, TEXT("caf\xc3\xa9\n\t\033[2J\r\0\xc2\x9b\xc0\xaf\xe2\x82"));
    expect_text(&text, "caf\xc3\xa9\n\t\\x1b[2J\\x0d\\x00\\xc2\\x9b\\xc0\\xaf\\xe2\\x82");
}

TEST(any_bytes_become_valid_json_without_controls) {
    Rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[6];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)(rng_one_in(&rng, 2) ? 0x80 + rng_below(&rng, 64) : rng_next(&rng));
        char *line = text_printable_line((Bytes){bytes, sizeof bytes});
        for (const char *at = line; *at; at++)
            assert_true((uint8_t)*at >= ' ' && *at != 0x7f);
        char cut[8];
        text_copy_line(cut, 1 + rng_below(&rng, sizeof cut), line);
        json_t *json = json_pack("[ss]", line, cut);
        assert_non_null(json);
        json_decref(json);
        free(line);
    }
}

TEST(shell_words_are_quoted_as_needed) {
    static const char *const cases[][2] = {
        {"./a-b_c@@", "./a-b_c@@"},
        {"", "''"},
        {"$(x) y", "'$(x) y'"},
        {"it's", "'it'\\''s'"},
        {"a\n'\\", "$'a\\x0a\\x27\\x5c'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer text = {0};
        text_add_shell_word(&text, cases[i][0]);
        expect_text(&text, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printable_keeps_text_and_escapes_the_rest),
        cmocka_unit_test(any_bytes_become_valid_json_without_controls),
        cmocka_unit_test(shell_words_are_quoted_as_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
