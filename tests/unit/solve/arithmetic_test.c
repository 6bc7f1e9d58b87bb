#include "machine.h"

static Value mul(Value a, uint64_t factor) {
    return OPK(MUL, 32, a, factor);
}

static Value add(Value a, Value b) {
    return OP(ADD, 32, a, b);
}

static Value square(Value a) {
    return OP(MUL, 32, a, a);
}

static Value shift_xor(Value a, unsigned count) {
    return OP(XOR, 32, a, OPK(LSHR, 32, a, count));
}

static bool linear(void) {
    return IFK(EQ, 32, OPK(XOR, 32, OPK(ADD, 32, mul(load(0, 4), 12), 8), 0x1230), 0xdeadbee0);
}

static bool quotient_and_remainder(void) {
    Value x = load(0, 4);
    return IFK(EQ, 32, OPK(SDIV, 32, x, 1000), -4321) && IFK(EQ, 32, OPK(SREM, 32, x, 1000), -77);
}

static bool lehmer(void) {
    Value next = OPK(ADD, 64, OPK(MUL, 64, load(0, 4), 48271), -12345);
    return IFK(EQ, 64, OPK(UREM, 64, next, 2147483647), 987654321);
}

static bool bit_test(void) {
    Value bit = OP(SHL, 64, constant(1), OPK(AND, 8, byte_at(0), 63));
    return IFK(NE, 64, OPK(AND, 64, bit, UINT64_C(1) << 44), 0);
}

static bool clamped(void) {
    Value size = CAST(ABS, 32, 0, OP(SMIN, 32, load(0, 4), load(4, 4)));
    return IFK(EQ, 32, OPK(UMAX, 32, size, 10), 0x70000000);
}

static bool compares_as_values(void) {
    Value x = load(0, 4);
    Value large = operate(MIRAGE_OP_COMPARE, 32, GT, x, constant(0x70000000));
    Value round = operate(MIRAGE_OP_COMPARE, 32, EQ, OPK(AND, 32, x, 0xff), constant(0x80));
    Value named = operate(MIRAGE_OP_COMPARE, 32, EQ, load(4, 4), constant(0x656d616e));
    return IFK(NE, 1, OP(AND, 1, OP(AND, 1, large, round), named), 0);
}

static bool constant_time_compare(void) {
    Value difference = constant(0);
    for (size_t i = 0; i < 16; i++)
        difference = OP(OR, 8, difference, OPK(XOR, 8, byte_at(i), "sixteen byte key"[i]));
    return IFK(EQ, 8, difference, 0);
}

static bool fahrenheit(void) {
    Value celsius = CAST(FLOAT_FLOAT, 64, 32, load(0, 4));
    Value degrees = OP(FADD, 64, OP(FMUL, 64, celsius, real(1.8, 64)), real(32, 64));
    return IF_REAL(GT, 64, degrees, 451) && IF_REAL(LT, 64, degrees, 451.01);
}

static bool near_a_real(void) {
    Value error = OP(FSUB, 64, load(0, 8), real(3.14159, 64));
    return IF_REAL(LT, 64, OPK(AND, 64, error, INT64_MAX), 1e-9);
}

static bool scaled_integer(void) {
    Value scaled = OP(FMUL, 32, CAST(SIGNED_FLOAT, 32, 32, load(0, 4)), real(0.37, 32));
    return IFK(EQ, 32, CAST(FLOAT_INTEGER, 32, 32, scaled), -5000);
}

static bool root_of_a_real(void) {
    Value x = load(0, 8), area = OP(FMUL, 64, x, x);
    return IF_REAL(LT, 64, area, 2.0001) && IF_REAL(GT, 64, area, 2);
}

static bool quadratic(void) {
    Value x = load(0, 4);
    return IFK(EQ, 32, add(square(x), mul(x, 3)), 0x12345678U * 0x12345678U + 3 * 0x12345678U);
}

static bool perfect_square(void) {
    return IFK(EQ, 32, square(load(0, 4)), 48000U * 48000U);
}

static bool cubic(void) {
    Value x = load(0, 2), cube = OP(MUL, 64, OP(MUL, 64, x, x), x);
    return IFK(EQ, 64, OP(SUB, 64, cube, OPK(UDIV, 64, x, 7)),
               51234ULL * 51234 * 51234 - 51234 / 7);
}

static bool murmur(void) {
    Value h = mul(shift_xor(mul(shift_xor(load(0, 4), 16), 0x85ebca6b), 13), 0xc2b2ae35);
    return IFK(EQ, 32, shift_xor(h, 16), 0xdeadbeef);
}

static bool murmur_on_both_sides(void) {
    Value h = mul(shift_xor(mul(shift_xor(load(0, 4), 16), 0x85ebca6b), 13), 0xc2b2ae35);
    return IF(EQ, 32, OPK(XOR, 32, OPK(LSHR, 32, h, 16), 0xdeadbeef), h);
}

static bool sum_and_field(void) {
    Value a = load(0, 4), b = load(4, 4);
    return IFK(EQ, 32, add(a, b), 0xdcadde1e) && IF(EQ, 32, OPK(XOR, 32, b, 0xdb521e1c), a);
}

static bool crc_of_two_bytes(void) {
    Value crc = constant(0xffff);
    for (size_t i = 0; i < 2; i++) {
        crc = OP(XOR, 16, crc, byte_at(i));
        for (int bit = 0; bit < 8; bit++)
            crc = OP(XOR, 16, OPK(LSHR, 16, crc, 1), OPK(MUL, 16, OPK(AND, 16, crc, 1), 0xa001));
    }
    return IFK(EQ, 16, crc, 0x1234);
}

static bool product(void) {
    return IFK(EQ, 32, OP(MUL, 32, load(0, 2), load(2, 2)), 40009U * 41011U);
}

static bool mixed_radix(void) {
    return IFK(EQ, 32, add(add(mul(byte_at(0), 3600), mul(byte_at(1), 60)), byte_at(2)), 86399);
}

static bool string_hash(void) {
    Value hash = constant(5381);
    for (size_t i = 0; i < 6; i++)
        hash = add(mul(hash, 33), byte_at(i));
    return IFK(EQ, 32, hash, 0x1b80e3c5);
}

static bool unlike_factors(void) {
    return IFK(EQ, 64, OP(MUL, 64, load(0, 4), load(4, 4)), 4294967291ULL * 7919);
}

static bool two_bands(void) {
    Value a = load(0, 4), b = load(4, 4);
    Value area = OP(FMUL, 32, a, b), excess = OP(FSUB, 32, a, b);
    return IF_REAL(GT, 32, b, 1) && IF_REAL(GT, 32, area, 1234.5) &&
           IF_REAL(LT, 32, area, 1234.6) && IF_REAL(GT, 32, excess, 10) &&
           IF_REAL(LT, 32, excess, 10.5);
}

static bool sum_of_letters(void) {
    Value sum = constant(0);
    for (size_t i = 0; i < 8; i++) {
        if (!IFK(LT, 8, OPK(SUB, 8, byte_at(i), 'A'), 26))
            return false;
        sum = add(sum, CAST(SEXT, 32, 8, byte_at(i)));
    }
    return IFK(EQ, 32, sum, 8 * 'W' + 3);
}

static bool sum_of_bytes(void) {
    Value sum = constant(0);
    for (size_t i = 0; i < 32; i++)
        sum = add(sum, byte_at(i));
    return IFK(EQ, 32, sum, 7777);
}

static bool range_and_remainder(void) {
    Value x = load(0, 4);
    return IFK(LT, 32, x, 1100) && IFK(GT, 32, x, 1000) && IFK(EQ, 32, OPK(UREM, 32, x, 97), 3);
}

static bool two_remainders(void) {
    Value x = load(0, 4);
    return IFK(EQ, 32, OPK(UREM, 32, x, 10007), 5) && IFK(EQ, 32, OPK(UREM, 32, x, 65521), 7);
}

static bool two_equations(void) {
    Value a = load(0, 2), b = load(2, 2);
    return IFK(EQ, 32, add(mul(a, 3), mul(b, 5)), 3 * 31000 + 5 * 777) &&
           IFK(EQ, 32, OP(SUB, 32, mul(a, 7), mul(b, 2)), 7 * 31000 - 2 * 777);
}

static bool three_equations(void) {
    Value a = load(0, 4), b = load(4, 4), c = load(8, 4);
    uint32_t x = 0x11111111, y = 0xcafef00d, z = 0x0badc0de;
    return IFK(EQ, 32, add(add(a, b), c), x + y + z) &&
           IFK(EQ, 32, add(mul(a, 2), add(mul(b, 3), c)), 2 * x + 3 * y + z) &&
           IFK(EQ, 32, add(mul(a, 6), add(b, mul(c, 5))), 6 * x + y + 5 * z);
}

static bool sum_and_xor(void) {
    Value a = load(0, 4), b = load(4, 4);
    return IFK(EQ, 32, add(a, b), 0x1badf00dU + 0xc0ffee11U) &&
           IFK(EQ, 32, OP(XOR, 32, a, b), 0x1badf00dU ^ 0xc0ffee11U);
}

static bool sum_and_product(void) {
    Value a = load(0, 2), b = load(2, 2);
    return IFK(EQ, 32, add(a, b), 1234 + 4321) && IFK(EQ, 32, OP(MUL, 32, a, b), 1234 * 4321);
}

static const struct {
    const char *name;
    Subject *program;
    unsigned turns;
} problems[] = {
#define PROBLEM(program, turns) {#program, program, turns}
    PROBLEM(linear, 1),
    PROBLEM(quotient_and_remainder, 2),
    PROBLEM(lehmer, 1),
    PROBLEM(bit_test, 1),
    PROBLEM(murmur_on_both_sides, 1),
    PROBLEM(sum_and_field, 2),
    PROBLEM(string_hash, 1),
    PROBLEM(unlike_factors, 1),

    PROBLEM(clamped, 1),
    PROBLEM(compares_as_values, 1),
    PROBLEM(constant_time_compare, 1),
    PROBLEM(fahrenheit, 1),
    PROBLEM(near_a_real, 1),
    PROBLEM(scaled_integer, 1),
    PROBLEM(root_of_a_real, 2),
    PROBLEM(quadratic, 1),
    PROBLEM(perfect_square, 1),
    PROBLEM(cubic, 1),
    PROBLEM(murmur, 1),
    PROBLEM(crc_of_two_bytes, 1),
    PROBLEM(product, 1),
    PROBLEM(mixed_radix, 1),
    PROBLEM(sum_of_letters, 1),
    PROBLEM(sum_of_bytes, 1),
    PROBLEM(range_and_remainder, 2),

    PROBLEM(two_equations, 2),
    PROBLEM(three_equations, 3),
    PROBLEM(sum_and_xor, 2),

};

TEST(each_condition_falls_to_its_first_patch) {
    size_t failures = 0;
    for (machine.effort = EFFORT_NORMAL; machine.effort <= EFFORT_HIGH; machine.effort++) {
        for (size_t i = 0; i < COUNT_OF(problems); i++) {
            if (!passes(problems[i].program, LETTERS, problems[i].turns)) {
                print_message("%s is unsolved with effort %d\n", problems[i].name, machine.effort);
                failures++;
            }
        }
    }
    machine.effort = EFFORT_NORMAL;
    assert_int_equal(failures, 0);
}

static uint64_t bias;

static bool decimal_loop(void) {
    Value value = constant(0);
    for (size_t i = 0; IFK(LT, 8, OPK(SUB, 8, byte_at(i), '0'), 10); i++)
        value = OPK(ADD, 32, add(mul(value, 10), byte_at(i)),
                    (isdigit((int)byte_at(i + 1).bits) ? 0 : bias) - '0');
    return IFK(EQ, 32, value, 31337 + bias);
}

static bool hex_loop(void) {
    Value value = constant(0);
    for (size_t i = 0; i < 4; i++) {
        Value c = byte_at(i), digit = OPK(SUB, 32, c, '0');
        if (!IFK(LT, 32, digit, 10)) {
            if (!IFK(LT, 32, OPK(SUB, 32, c, 'a'), 6))
                return false;
            digit = OPK(SUB, 32, c, 'a' - 10);
        }
        value = OP(OR, 32, OPK(SHL, 32, value, 4), digit);
    }
    return IFK(EQ, 32, value, 0xbe3f);
}

TEST(hand_written_numerals_stay_digits_and_may_grow) {
    for (bias = 0; bias <= 1000; bias += 1000) {
        assert_true(passes(decimal_loop, TEXT("7;"), 1));
        assert_input(TEXT("31337;"));
        assert_true(passes(decimal_loop, TEXT("90909;"), 1));
        assert_input(TEXT("31337;"));
    }
    assert_true(passes(hex_loop, TEXT("1a2b"), 1));
}

static bool varint(void) {
    Value value = constant(0);
    for (size_t i = 0;; i++) {
        value = OP(OR, 64, value, OPK(SHL, 64, OPK(AND, 8, byte_at(i), 0x7f), 7 * i));
        if (IFK(EQ, 8, OPK(AND, 8, byte_at(i), 0x80), 0))
            return IFK(EQ, 64, value, 624485);
    }
}

TEST(a_varint_grows) {
    ASSERT_ANSWERS(varint, "A;", TEXT("\xe5\x8e\x26;"));
    ASSERT_ANSWERS(varint, "\x80\x80\x80\x01;", TEXT("\xe5\x8e\xa6\x00;"));
}

static bool hex_bytes(void) {
    Value digits[4];
    for (size_t i = 0; i < 4; i++) {
        bool letter = IFK(LT, 8, OPK(SUB, 8, byte_at(i), 'A'), 6);
        digits[i] = OPK(SUB, 32, byte_at(i), letter ? 'A' - 10 : '0');
    }
    Value low = OPK(AND, 32, add(mul(digits[0], 16), digits[1]), 0xff);
    Value high = OPK(AND, 32, add(mul(digits[2], 16), digits[3]), 0xff);
    return IFK(EQ, 16, operate(MIRAGE_OP_CONCAT, 16, 8, low, high), 0x1b02);
}

TEST(like_digits_are_read_in_more_than_one_way) {
    assert_false(passes(hex_bytes, TEXT("AAAA"), 1));
    assert_input(TEXT("1B02"));
    assert_true(run_patch(hex_bytes, 1));
}

static bool lexer_step(void) {
    static const uint8_t moves[MIRAGE_TABLE_ENTRIES] = {['\t'] = 8, [' '] = 8, ['o'] = 9};
    return IFK(NE, 8, look_up(moves, byte_at(0)), 0);
}

TEST(each_next_state_of_a_lexer_is_an_answer) {
    ASSERT_ANSWERS(lexer_step, "A", TEXT(" "), TEXT("o"));
}

static bool beside_the_unknown(void) {
    Value hidden = OP(OPAQUE, 32, load(4, 4), constant(1));
    return IFK(EQ, 32, add(load(0, 4), hidden), 99);
}

static bool under_the_unknown(void) {
    Value x = load(0, 4);
    return IFK(EQ, 32, add(x, OP(OPAQUE, 32, x, constant(1))), 99);
}

TEST(an_unknown_function_keeps_its_value_only_while_its_bytes_do) {
    assert_true(passes(beside_the_unknown, LETTERS, 1));
    assert_answers(under_the_unknown, LETTERS, NULL, 0);
}

static bool square_modulo_prime(void) {
    return IFK(EQ, 32, OPK(UREM, 32, square(load(0, 2)), 65521), 12345U * 12345U % 65521);
}

TEST(high_effort_tries_many_values) {
    machine.effort = EFFORT_HIGH;
    assert_true(passes(two_remainders, LETTERS, 2));
    assert_true(passes(sum_and_product, LETTERS, 2));
    assert_true(passes(two_bands, LETTERS, 4));
    unsigned calls = 1;
    while (!passes(square_modulo_prime, LETTERS, 1))
        assert_true(calls++ < 8);
    machine.effort = EFFORT_NORMAL;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_condition_falls_to_its_first_patch),
        cmocka_unit_test(hand_written_numerals_stay_digits_and_may_grow),
        cmocka_unit_test(a_varint_grows),
        cmocka_unit_test(each_next_state_of_a_lexer_is_an_answer),
        cmocka_unit_test(like_digits_are_read_in_more_than_one_way),
        cmocka_unit_test(an_unknown_function_keeps_its_value_only_while_its_bytes_do),
        cmocka_unit_test(high_effort_tries_many_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
