#include "folder.h"

#include "base/rng.h"
#include "mutate/dictionary.h"

static Dictionary *load(Bytes text, Error *error) {
    put_file("tokens.dict", text);
    Dictionary *dictionary = dictionary_new();
    if (dictionary_load(dictionary, "tokens.dict", error))
        return dictionary;
    dictionary_free(dictionary);
    return NULL;
}

TEST(each_form_gives_its_token) {
    const struct {
        const char *line;
        Bytes token;
    } cases[] = {
        {"\"a\"", TEXT("a")},
        {"name=\"a\"", TEXT("a")},
        {"name@12=\"a\"\r\n", TEXT("a")},
        {"\xef\xbb\xbf# note\n\n \t name = \" a \" \t\n", TEXT(" a ")},
        {"\"a\" # a \"comment\"", TEXT("a")},
        {"\"<a href=\"#\">\"", TEXT("<a href=\"#\">")},
        {"\"\\\" # \\\\\"", TEXT("\" # \\")},
        {"\"\\x00\\xfFa\"", TEXT("\0\377a")},
        {"\"\\r\\n\\t\\0\\101\\e\"", TEXT("\r\n\t\0A\033")},
        {"\"caf\xc3\xa9\"", TEXT("caf\xc3\xa9")},
        {"\"\\u0041\\u00e9\\u20AC1\\U0001f600\"", TEXT("A\u00e9\u20AC1\U0001f600")},
        {"\u00a0 # note\n\u00a0\n\"a\"\u00a0# note\n\"a\" \u00a0", TEXT("a")},
        {"\"\"\n\"a\"\rother=\"\\x61\"", TEXT("a")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        Dictionary *dictionary = load(text_bytes(cases[i].line), &error);
        assert_string_equal(error.message, "");
        assert_int_equal(dictionary_count(dictionary), 1);
        assert_true(bytes_equal(dictionary_token(dictionary, 0), cases[i].token));
        dictionary_free(dictionary);
    }
}

TEST(a_bad_line_is_named) {
    static const char *const cases[][2] = {
        {"\"a\"\r\n\r\nword\r\n", "tokens.dict:3: no token in double quotes"},
        {"#\n\"open", "tokens.dict:2: the line does not end"},
        {"\"", "tokens.dict:1: the line does not end"},
        {"\"a\",", "tokens.dict:1: the line does not end"},
        {"\"a\\\"", "tokens.dict:1: the closing quote is escaped"},
        {"\"\\x4\"", "tokens.dict:1: \\x needs two hex digits"},
        {"\"\\q\"", "tokens.dict:1: unknown escape \\q"},
        {"\"\\400\"", "tokens.dict:1: \\400 is more than a byte"},
        {"\"C:\\users\"", "tokens.dict:1: \\u needs four hex digits"},
        {"\"\\ud83d\"", "tokens.dict:1: U+D83D is no character"},
        {"\xff\xfe\"", "tokens.dict is UTF-16"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        assert_null(load(text_bytes(cases[i][0]), &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(a_token_has_a_limit) {
    for (int extra = 0; extra < 2; extra++) {
        Error error = {0};
        char *line = memory_format("\"%*s\"", (int)DICTIONARY_MAX_TOKEN + extra, "");
        Dictionary *dictionary = load(text_bytes(line), &error);
        assert_int_equal(dictionary == NULL, extra);
        dictionary_free(dictionary);
        free(line);
    }
}

TEST(a_folder_has_a_token_in_each_file) {
    put_file("tokens/1", TEXT("\"raw\\n\"\n"));
    put_file("tokens/2", TEXT(""));
    put_file("tokens/3", TEXT("\0"));
    Error error = {0};
    Dictionary *dictionary = dictionary_new();
    assert_true(dictionary_load(dictionary, "tokens", &error));
    assert_int_equal(dictionary_count(dictionary), 2);
    assert_true(bytes_equal(dictionary_token(dictionary, 0), TEXT("\"raw\\n\"\n")));
    assert_true(bytes_equal(dictionary_token(dictionary, 1), TEXT("\0")));
    dictionary_free(dictionary);
}

TEST(a_level_may_follow_the_path) {
    put_file("one", TEXT("\"a\""));
    put_file("one@2", TEXT("\"b\""));
    Error error = {0};
    Dictionary *dictionary = dictionary_new();
    assert_true(dictionary_load(dictionary, "one@1", &error));
    assert_true(dictionary_load(dictionary, "one@2", &error));
    assert_false(dictionary_load(dictionary, "one@x", &error));
    assert_int_equal(dictionary_count(dictionary), 2);
    dictionary_free(dictionary);
}

static void spell(Buffer *text, Bytes token, Rng *rng) {
    static const char *const starts[] = {"", "  ", "name=", "n@1 = ", "# note\n", "\n"};
    static const char *const ends[] = {"\n", "\r\n", "\r", " \n", "\t# note\n"};
    text_add(text, "%s\"", starts[rng_below(rng, COUNT_OF(starts))]);
    for (size_t i = 0; i < token.size; i++) {
        uint8_t byte = token.data[i];
        if (byte < ' ' || rng_one_in(rng, 4))
            text_add(text, rng_one_in(rng, 2) ? "\\x%02x" : "\\%03o", byte);
        else
            text_add(text, byte == '"' || byte == '\\' ? "\\%c" : "%c", byte);
    }
    text_add(text, "\"%s", ends[rng_below(rng, COUNT_OF(ends))]);
}

TEST(random_tokens_survive_random_spellings) {
    Rng rng = {1};
    Dictionary *expected = dictionary_new();
    Buffer text = {0};
    for (int i = 0; i < 5000; i++) {
        uint8_t bytes[8];
        for (size_t j = 0; j < sizeof bytes; j++)
            bytes[j] = (uint8_t)(rng_one_in(&rng, 2) ? (uint64_t)"\"\\# "[rng_below(&rng, 4)]
                                                     : rng_next(&rng));
        Bytes token = {bytes, rng_below(&rng, sizeof bytes + 1)};
        dictionary_add(expected, token);
        spell(&text, token, &rng);
    }
    Error error = {0};
    Dictionary *loaded = load(buffer_bytes(&text), &error);
    assert_string_equal(error.message, "");
    assert_int_equal(dictionary_count(loaded), dictionary_count(expected));
    for (size_t i = 0; i < dictionary_count(loaded); i++)
        assert_true(bytes_equal(dictionary_token(loaded, i), dictionary_token(expected, i)));
    dictionary_free(loaded);
    dictionary_free(expected);
    buffer_free(&text);
}

TEST(noise_is_read_or_refused_by_line) {
    static const char alphabet[] = "\"\"\"\\\\xu07f# =\n\r\xef\xbb\xbf";
    Rng rng = {2};
    for (int round = 0; round < 1000; round++) {
        uint8_t bytes[10];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)alphabet[rng_below(&rng, sizeof alphabet)];
        Error error = {0};
        Dictionary *dictionary = load((Bytes){bytes, rng_below(&rng, sizeof bytes + 1)}, &error);
        if (!dictionary)
            assert_contains(error.message, "tokens.dict:");
        dictionary_free(dictionary);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(each_form_gives_its_token),
        IN_FOLDER(a_bad_line_is_named),
        IN_FOLDER(a_token_has_a_limit),
        IN_FOLDER(a_folder_has_a_token_in_each_file),
        IN_FOLDER(a_level_may_follow_the_path),
        IN_FOLDER(random_tokens_survive_random_spellings),
        IN_FOLDER(noise_is_read_or_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
