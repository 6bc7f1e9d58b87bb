#include "solve/machine.h"

#define STRING(literal) text_of(literal, sizeof(literal))
#define BLOCK(literal) text_of(literal, sizeof(literal) - 1)

static Value unchanged(size_t offset) {
    return byte_at(offset);
}

static Text block_at(size_t offset, size_t size, Value (*decode)(size_t)) {
    Text text = {.size = size};
    for (size_t i = 0; i < size; i++)
        text.bytes[i] = decode(offset + i);
    return text;
}

/* Up to the input's own NUL, or to a blank or the end, where the parser puts one. */
static Text word_at(size_t offset, Value (*decode)(size_t)) {
    Text text = {0};
    for (; text.size < MIRAGE_MAX_OPERAND; offset++) {
        Value byte = byte_at(offset);
        bool ends = byte.bits == 0 || byte.bits == ' ';
        text.bytes[text.size++] = !ends ? decode(offset) : byte.bits ? constant(0) : byte;
        if (ends)
            break;
    }
    return text;
}

static bool magic(void) {
    return MATCH(0, BLOCK("GIF8"), block_at(1, 4, unchanged));
}

TEST(a_block_is_overwritten_even_past_the_end) {
    ASSERT_ANSWERS(magic, "abcdef", TEXT("aGIF8f"));
    ASSERT_ANSWERS(magic, "abc", TEXT("aGIF8"));
    ASSERT_ANSWERS(magic, "aGIF8", TEXT("aFIF8"));
}

static bool keyword(void) {
    return MATCH(MIRAGE_STRINGS, word_at(0, unchanged), STRING("open"));
}

TEST(a_word_is_resized_or_overwritten_with_each_ending) {
    ASSERT_ANSWERS(keyword, "abcd x", TEXT("open x"));
    ASSERT_ANSWERS(keyword, "ab cdefg", TEXT("open cdefg"), TEXT("open\0efg"), TEXT("open efg"),
                   TEXT("opendefg"));
    ASSERT_ANSWERS(keyword, "abcdefg x", TEXT("open x"), TEXT("open\0fg x"), TEXT("open fg x"));
    ASSERT_ANSWERS(keyword, "abcdefg\0x", TEXT("open\0fg\0x"), TEXT("open\0x"));
    ASSERT_ANSWERS(keyword, "\0abcdef", TEXT("open\0ef"), TEXT("open\0abcdef"));
}

static bool keyword_as_block(void) {
    Text word = word_at(0, unchanged);
    word.size = 5;
    return MATCH(0, word, STRING("open"));
}

static bool keyword_as_number(void) {
    size_t size = MIN(word_at(0, unchanged).size - 1, 8);
    return IFK(EQ, 64, load(0, (unsigned)size), 0x65646163736163);
}

static bool number_like_a_keyword(void) {
    return IFK(EQ, 32, CAST(BSWAP, 32, 0, load(0, 4)), 0x616263);
}

TEST(a_strcmp_that_the_compiler_rewrote_is_still_one) {
    ASSERT_ANSWERS(number_like_a_keyword, "AAAA", TEXT("\0abc"));
    ASSERT_ANSWERS(keyword_as_block, "abcdefg", TEXT("open fg"), TEXT("open\0fg"), TEXT("open"));
    assert_true(passes(keyword_as_block, TEXT("abcdefg x"), 1));
    assert_input(TEXT("open x"));
    assert_true(passes(keyword_as_number, TEXT("ab x"), 1));
    assert_input(TEXT("cascade x"));
}

TEST(a_word_longer_than_the_log_is_replaced_whole) {
    uint8_t seed[100];
    memset(seed, 'a', sizeof seed);
    seed[98] = ' ';
    assert_true(passes(keyword, (Bytes){seed, sizeof seed}, 1));
    assert_input(TEXT("open a"));
}

static Value scrambled(size_t offset) {
    return OPK(XOR, 8, OPK(ROTL, 8, OPK(ADD, 8, byte_at(offset), offset), 3), 0x5a);
}

static Value chained(size_t offset) {
    return offset ? OP(ADD, 8, byte_at(offset), chained(offset - 1)) : byte_at(0);
}

static Value masked(size_t offset) {
    return OPK(XOR, 8, byte_at(offset), 3);
}

static Value lowered(size_t offset) {
    Value c = byte_at(offset);
    return IFK(LT, 8, OPK(SUB, 8, c, 'A'), 26) ? OPK(ADD, 8, c, 32) : c;
}

static bool encodings(void) {
    return MATCH(0, block_at(0, 8, chained), BLOCK("chained!")) &&
           MATCH(0, block_at(8, 9, scrambled), BLOCK("scrambled")) &&
           MATCH(MIRAGE_STRINGS, word_at(17, masked), STRING("longer-than-what-is-left"));
}

static bool folded(void) {
    return MATCH(MIRAGE_STRINGS, word_at(0, lowered), STRING("x-99"));
}

TEST(encodings_are_inverted_byte_by_byte) {
    assert_true(passes(encodings, LETTERS, 3));
    assert_true(passes(folded, TEXT("ABCD"), 1));
}

static Value rot13(size_t offset) {
    Value c = byte_at(offset);
    if (!IFK(LT, 8, OPK(SUB, 8, c, 'a'), 26))
        return c;
    return OPK(ADD, 8, c, IFK(LT, 8, c, 'n') ? 13 : -13);
}

static bool rotated(void) {
    return MATCH(0, block_at(0, 8, rot13), BLOCK("hi, zoo!"));
}

TEST(a_decoder_with_branches_is_learnt_from_all_its_bytes) {
    assert_true(passes(rotated, TEXT("aaaaaazz"), 1));
}

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static bool by_table;

static Value base64_digit(size_t offset) {
    uint8_t table[MIRAGE_TABLE_ENTRIES];
    memset(table, 0xff, sizeof table);
    for (uint8_t digit = 0; digit < 64; digit++)
        table[(uint8_t)base64[digit]] = digit;
    Value c = byte_at(offset);
    if (by_table)
        return look_up(table, c);
    if (IFK(LT, 8, OPK(SUB, 8, c, 'A'), 26))
        return OPK(ADD, 32, c, -'A');
    return constant(table[c.bits]);
}

static Value from_base64(size_t index) {
    size_t offset = index / 3 * 4 + index % 3;
    Value high = OPK(SHL, 32, base64_digit(offset), 2 + index % 3 * 2);
    Value low = OPK(LSHR, 32, base64_digit(offset + 1), 4 - index % 3 * 2);
    return OPK(AND, 32, OP(OR, 32, high, low), 0xff);
}

static bool encoded_key(void) {
    return MATCH(0, block_at(0, 6, from_base64), BLOCK("k3y\xff?~"));
}

TEST(base64_is_encoded_whether_a_table_or_branches_decode_it) {
    for (int table = 0; table < 2; table++) {
        by_table = table;
        assert_true(passes(encoded_key, TEXT("AAAAAAAA"), 1));
        assert_input(TEXT("azN5/z9+"));
    }
}

static bool search(void) {
    return MATCH(MIRAGE_STRINGS | MIRAGE_SEARCH, word_at(0, unchanged), STRING("=>"));
}

static bool one_of(void) {
    return MATCH(MIRAGE_SEARCH, BLOCK("+-*"), block_at(0, 1, unchanged));
}

TEST(a_search_gains_or_loses_its_needle) {
    ASSERT_ANSWERS(search, "abcdef", TEXT("ab=>ef"), TEXT("=>cdef"), TEXT("abcd=>"),
                   TEXT("abcdef=>"));
    ASSERT_ANSWERS(search, "a", TEXT("=>"));
    ASSERT_ANSWERS(search, "a=>b=>", TEXT("a<>b<>"));
    ASSERT_ANSWERS(one_of, "a", TEXT("+"), TEXT("-"), TEXT("*"));
    ASSERT_ANSWERS(one_of, "+", TEXT(","));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_is_overwritten_even_past_the_end),
        cmocka_unit_test(a_word_is_resized_or_overwritten_with_each_ending),
        cmocka_unit_test(a_strcmp_that_the_compiler_rewrote_is_still_one),
        cmocka_unit_test(a_word_longer_than_the_log_is_replaced_whole),
        cmocka_unit_test(encodings_are_inverted_byte_by_byte),
        cmocka_unit_test(a_decoder_with_branches_is_learnt_from_all_its_bytes),
        cmocka_unit_test(base64_is_encoded_whether_a_table_or_branches_decode_it),
        cmocka_unit_test(a_search_gains_or_loses_its_needle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
