#include "machine.h"
#include "solve/operands.h"

static Value big_endian(size_t offset, unsigned size, MirageOp join) {
    Value value = byte_at(offset);
    for (size_t i = 1; i < size; i++)
        value = operate(join, 64, 0, OPK(SHL, 64, value, 8), byte_at(offset + i));
    return value;
}

static bool magic_numbers(void) {
    return IFK(EQ, 16, load(0, 2), 0x6261) &&
           IFK(EQ, 32, CAST(BSWAP, 32, 0, load(2, 4)), 0x63646566) &&
           IFK(EQ, 64, big_endian(6, 3, MIRAGE_OP_OR), 0x676869) &&
           IFK(EQ, 64, big_endian(9, 8, MIRAGE_OP_ADD), 0x6a6b6c6d6e6f7071) &&
           IFK(EQ, 16, operate(MIRAGE_OP_CONCAT, 16, 8, byte_at(19), byte_at(17)), 0x7273) &&
           IFK(EQ, 64, CAST(SEXT, 64, 16, load(20, 2)), -2);
}

TEST(fields_of_any_width_and_order_are_written_without_arithmetic) {
    run(magic_numbers, TEXT("......................"));
    for (int field = 0; field < 6; field++) {
        Goal goal = goal_for(last_compare(), 1);
        machine.patch_count = operands_solve(&machine.log, &goal, machine.patches);
        assert_int_equal(machine.patch_count, 1);
        assert_int_equal(run_patch(magic_numbers, 0), field == 5);
    }
    assert_input(TEXT("abcdefghijklmnopqr.s\xfe\xff"));
}

static bool bit_field(void) {
    return IFK(EQ, 32, OPK(AND, 32, OPK(LSHR, 32, load(0, 4), 12), 0xff), 0xab);
}

static bool flag(void) {
    return IFK(NE, 32, OPK(AND, 32, load(0, 4), 0x8000), 0);
}

static bool too_wide(void) {
    return IFK(EQ, 32, CAST(SEXT, 32, 8, byte_at(0)), 200);
}

TEST(bits_outside_a_mask_stay_and_what_cannot_fit_has_no_answer) {
    ASSERT_ANSWERS(bit_field, "\x11\x22\x33\x44", TEXT("\x11\xb2\x3a\x44"));
    ASSERT_ANSWERS(flag, "\x11\x22\x33\x44", TEXT("\x11\xa2\x33\x44"));
    assert_answers(too_wide, TEXT("A"), NULL, 0);
}

static bool above(void) {
    return IFK(GT, 16, load(0, 2), 1000);
}

static bool below_zero(void) {
    return IF(SGT, 32, constant((uint32_t)-10), CAST(SEXT, 32, 8, byte_at(0)));
}

TEST(an_ordering_gets_the_boundary_and_then_a_comfortable_value) {
    ASSERT_ANSWERS(above, "\0\0", TEXT("\xe9\x03"), TEXT("\xec\x05"));
    ASSERT_ANSWERS(above, "AA", TEXT("\xe8\x03"), TEXT("\xf4\x01"));
    ASSERT_ANSWERS(below_zero, "A", TEXT("\xf5"), TEXT("\xe1"));
}

static bool sparse_letter(void) {
    Value c = byte_at(0);
    return IFK(GE, 8, c, 'a') && IFK(NE, 8, c, 'p') && IFK(NE, 8, c, 'o') && IFK(LT, 8, c, 'q');
}

static bool copy_and_complement(void) {
    return IF(EQ, 16, load(0, 2), OPK(XOR, 16, load(2, 2), 0xffff)) && IFK(EQ, 16, load(0, 2), 7);
}

TEST(earlier_compares_keep_their_outcomes) {
    assert_true(passes(sparse_letter, TEXT("z"), 1));
    assert_true(passes(copy_and_complement, TEXT("\0\0\xff\xff"), 1));
}

static bool float_ranges(void) {
    Value x = load(0, 4), y = load(4, 8);
    return IF_REAL(GT, 32, x, 1234.5) && IF_REAL(LT, 32, x, 1234.6) && IF_REAL(LT, 64, y, 0) &&
           IF_REAL(GE, 64, y, -1e-9) && IF_REAL(EQ, 64, load(12, 8), 2.718281828) &&
           IF_REAL(MIRAGE_UNORDERED, 32, load(20, 4), 0);
}

TEST(floats_meet_ranges_equalities_and_not_a_number) {
    assert_true(passes(float_ranges, LETTERS, 4));
}

static const uint64_t cases[] = {0xffff, 0, 1, 2, 0x4141, 0xbeef};

static bool dispatch(void) {
    return SWITCH(16, load(0, 2), cases);
}

TEST(every_case_and_the_default_can_be_reached) {
    for (uint32_t outcome = 0; outcome <= COUNT_OF(cases); outcome++) {
        run(dispatch, outcome == 5 ? TEXT("zz") : TEXT("AA"));
        Goal goal = goal_for(last_compare(), outcome);
        assert_true(solve(&goal));
        run_patch(dispatch, 0);
        assert_int_equal(machine.area.compares[0].outcome, outcome);
    }
}

static unsigned base;
static int64_t number;

static bool numeral(void) {
    return IFK(EQ, 32, OPK(AND, 64, parse(&(size_t){2}, base, 64), UINT32_MAX), number);
}

static bool real_numeral(void) {
    Value x = parse(&(size_t){0}, 0, 64);
    return IF_REAL(LT, 64, x, -0.25) && IF_REAL(GT, 64, x, -0.26);
}

TEST(numerals_grow_shrink_and_keep_their_style) {
    base = 10;
    number = 31337;
    ASSERT_ANSWERS(numeral, "n=7;", TEXT("n=31337;"));
    ASSERT_ANSWERS(numeral, "n=x;", TEXT("n=31337;"));
    ASSERT_ANSWERS(numeral, "n= 1234567;", TEXT("n= 31337;"), TEXT("n= 0031337;"));
    number = -42;
    ASSERT_ANSWERS(numeral, "n=7;", TEXT("n=-42;"), TEXT("n=4294967254;"));
    base = 16;
    number = 0xbeef;
    ASSERT_ANSWERS(numeral, "n=0xAAAAAA;", TEXT("n=0xBEEF;"), TEXT("n=0x00BEEF;"));
    base = 8;
    number = 0755;
    ASSERT_ANSWERS(numeral, "n=1;", TEXT("n=755;"));
    assert_true(passes(real_numeral, TEXT("1;"), 1));
}

static bool exact_length(void) {
    return IFK(EQ, 64, OPK(SUB, 64, length(), 2), 4);
}

static bool huge_length(void) {
    return IFK(GT, 64, length(), 5000);
}

static bool length_field(void) {
    return IF(EQ, 64, length(), OPK(ADD, 64, byte_at(0), 1));
}

TEST(the_length_is_a_field_but_the_last_to_be_changed) {
    ASSERT_ANSWERS(exact_length, "abc", TEXT("abc\0\0\0"));
    ASSERT_ANSWERS(exact_length, "abcdefgh", TEXT("abcdef"));
    assert_answers(huge_length, TEXT("abc"), NULL, 0);
    ASSERT_ANSWERS(length_field, "\1bcd", TEXT("\3bcd"), TEXT("\1b"));
}

static bool end_of_file(void) {
    bool ended = machine.input.size <= 2;
    Value c =
        ended ? record(MIRAGE_OP_OPAQUE, 32, 0, length(), constant(0), UINT32_MAX) : byte_at(2);
    return IFK(EQ, 32, c, -1);
}

TEST(the_end_of_the_file_moves_to_and_from_a_read) {
    ASSERT_ANSWERS(end_of_file, "abcdef", TEXT("ab"));
    ASSERT_ANSWERS(end_of_file, "ab", TEXT("ab\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"));
}

static bool two_fields(void) {
    return IF(EQ, 16, load(0, 2), load(2, 2));
}

static bool sum_around_its_field(void) {
    uint64_t sum = byte_at(0).bits + byte_at(2).bits;
    return IF(EQ, 8, leaf(MIRAGE_OP_RANGE, 8, 0, 0, 3, sum), byte_at(1));
}

TEST(a_field_takes_whatever_the_other_side_was) {
    ASSERT_ANSWERS(two_fields, "abcd", TEXT("cdcd"), TEXT("abab"));
    ASSERT_ANSWERS(sum_around_its_field, "\1x\2", TEXT("\1\3\2"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_of_any_width_and_order_are_written_without_arithmetic),
        cmocka_unit_test(bits_outside_a_mask_stay_and_what_cannot_fit_has_no_answer),
        cmocka_unit_test(an_ordering_gets_the_boundary_and_then_a_comfortable_value),
        cmocka_unit_test(earlier_compares_keep_their_outcomes),
        cmocka_unit_test(floats_meet_ranges_equalities_and_not_a_number),
        cmocka_unit_test(every_case_and_the_default_can_be_reached),
        cmocka_unit_test(numerals_grow_shrink_and_keep_their_style),
        cmocka_unit_test(the_length_is_a_field_but_the_last_to_be_changed),
        cmocka_unit_test(the_end_of_the_file_moves_to_and_from_a_read),
        cmocka_unit_test(a_field_takes_whatever_the_other_side_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
