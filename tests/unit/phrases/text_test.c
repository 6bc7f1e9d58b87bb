/* Lexemes, phrases and cuts. */
#include "unit.h"

#include "base/rng.h"
#include "base/text.h"
#include "phrases/text/cuts.h"

#define ALL_COMMENTS ((1U << COMMENT_STYLES) - 1)

static void assert_lexemes(const char *text, unsigned comments, const char *expected) {
    Lexed lexed = {0};
    Buffer joined = {0};
    lexemes_read(&lexed, text_bytes(text), comments);
    for (size_t i = 0; i < lexed.lexemes.count; i++) {
        buffer_append(&joined, lexed_bytes(&lexed, i));
        text_add(&joined, "|");
    }
    char *found = text_take(&joined);
    assert_string_equal(found, expected);
    free(found);
    lexemes_free(&lexed);
}

TEST(numbers_strings_and_operators_stay_whole) {
    assert_lexemes("a.b_1 >>= 1.5e-3+'x\\')'", 0, "a|.|b_1|>>=|1.5e-3|+|'x\\')'|");
    assert_lexemes("it's\n'", 0, "it|'|s|\n|'|");
}

TEST(only_the_given_comments_are_passed_over) {
    assert_lexemes("a /* ) */ b # c\nd", ALL_COMMENTS, "a|b|\n|d|");
    assert_lexemes("a # c", 1, "a|#|c|");
}

TEST(text_is_told_from_other_data) {
    assert_true(lexemes_are_text(TEXT("print(1)")));
    assert_false(lexemes_are_text(TEXT("aaaaaaaaaaaa")));
    assert_false(lexemes_are_text(TEXT("GIF89a\1\0\1\0, x")));
    assert_false(lexemes_are_text((Bytes){0}));
}

static void assert_phrase(const char *text, PhraseKind kind, size_t first, const char *expected) {
    Lexed lexed = {0};
    lexemes_read(&lexed, text_bytes(text), 0);
    assert_true(
        bytes_equal(phrase_bytes(&lexed, phrase_at(&lexed, kind, first, 0)), text_bytes(expected)));
    lexemes_free(&lexed);
}

TEST(each_kind_of_phrase_ends_where_a_parser_would) {
    const char *text = "f(a.b(1)[2] + c, d); g;";
    assert_phrase(text, PHRASE_OPERAND, 2, "a.b(1)[2]");
    assert_phrase(text, PHRASE_OPERAND, 4, "");
    assert_phrase(text, PHRASE_ITEM, 2, "a.b(1)[2] + c");
    assert_phrase(text, PHRASE_SUFFIX, 11, "+ c");
    assert_phrase(text, PHRASE_GROUP, 5, "(1)");
    assert_phrase(text, PHRASE_STATEMENT, 0, "f(a.b(1)[2] + c, d);");
}

static size_t count_strays(const Lexed *lexed) {
    size_t count = 0;
    for (size_t i = 0; i < lexed->lexemes.count; i++)
        count += lexed_kind(lexed, i) == LEXEME_STRAY;
    return count;
}

TEST(cuts_of_any_text_lie_within_it_and_keep_its_brackets_paired) {
    static const char alphabet[] = "ab1 +.,;\n(){}[]()\"\x80";
    Rng rng = {1};
    Lexed lexed = {0}, after = {0};
    PhraseCuts cuts = {0};
    Buffer text = {0}, shorter = {0};
    for (unsigned round = 0; round < 20000; round++) {
        buffer_resize(&text, rng_below(&rng, 16));
        for (size_t i = 0; i < text.size; i++)
            text.data[i] = (uint8_t)alphabet[rng_below(&rng, sizeof alphabet - 1)];
        lexemes_read(&lexed, buffer_bytes(&text), 0);
        for (size_t i = 0; i < lexed.lexemes.count; i++)
            if (bytes_equal(lexed_bytes(&lexed, i), TEXT("b")))
                lexed.lexemes.items[i].kind = LEXEME_KEYWORD;
        cuts_list(&cuts, &lexed);
        for (size_t i = 0; i < cuts.count; i++) {
            PhraseCut cut = cuts.items[i];
            assert_in_range(cut.whole.end, cut.whole.start + 1, text.size);
            assert_in_range(cut_saving(cut), 1, i ? cut_saving(cuts.items[i - 1]) : text.size);
            cut_apply(&shorter, buffer_bytes(&text), cut);
            lexemes_read(&after, buffer_bytes(&shorter), 0);
            assert_true(count_strays(&lexed) || !count_strays(&after));
        }
    }
    lexemes_free(&lexed);
    lexemes_free(&after);
    free(cuts.items);
    buffer_free(&text);
    buffer_free(&shorter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_strings_and_operators_stay_whole),
        cmocka_unit_test(only_the_given_comments_are_passed_over),
        cmocka_unit_test(text_is_told_from_other_data),
        cmocka_unit_test(each_kind_of_phrase_ends_where_a_parser_would),
        cmocka_unit_test(cuts_of_any_text_lie_within_it_and_keep_its_brackets_paired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
