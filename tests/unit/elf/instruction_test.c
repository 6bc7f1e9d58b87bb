#include "elf/instruction.h"

#include "unit.h"

#define AT 0x1000U
#define DECODE(text) decode((Bytes){(const uint8_t *)(text), sizeof(text) - 1})

static Instruction decode(Bytes bytes) {
    ZydisDecoder decoder;
    instruction_decoder(&decoder);
    Instruction instruction;
    assert_false(
        instruction_decode(&decoder, (Bytes){bytes.data, bytes.size - 1}, AT, &instruction));
    assert_true(instruction_decode(&decoder, bytes, AT, &instruction));
    assert_int_equal(instruction.length, bytes.size);
    return instruction;
}

TEST(targets_count_from_the_end) {
    Instruction compare = DECODE("\x80\x3d\x10\x00\x00\x00\xff"); /* cmpb $-1, 16(%rip) */
    assert_int_equal(compare.target, AT + 7 + 16);
    assert_int_equal(compare.target_offset, 2);
    assert_int_equal(compare.target_size, 4);
    Instruction branch = DECODE("\x74\xfe"); /* je . */
    assert_int_equal(branch.flow, FLOW_BRANCH);
    assert_int_equal(branch.target, AT);
    assert_int_equal(branch.target_size, 1);
}

TEST(what_may_be_left_unchanged_is_read) {
    RegisterSet rax = SET_OF_REGISTER(REGISTER_RAX);
    assert_int_equal(DECODE("\x0f\x44\xc1").reads & rax, rax);               /* cmove %ecx, %eax */
    assert_int_equal(DECODE("\x66\x89\xc8").reads & rax, rax);               /* mov %cx, %ax */
    assert_int_equal(DECODE("\x88\xcc").reads & rax, rax);                   /* mov %cl, %ah */
    assert_int_equal(DECODE("\xd3\xe0").reads & SET_OF_CARRY, SET_OF_CARRY); /* shl %cl, %eax */
    assert_int_equal(DECODE("\x31\xc0").reads, 0);                           /* xor %eax, %eax */
    assert_int_equal(DECODE("\x40\x88\xce").writes, 1U << REGISTER_RSI);     /* mov %cl, %sil */
    assert_int_equal(DECODE("\xfe\xc0").writes & SET_OF_CARRY, 0);           /* inc %al */
}

TEST(only_what_changes_general_registers_alone_is_pure) {
    assert_true(DECODE("\x8a\x04\x0a").traits & TRAIT_PURE);      /* mov (%rdx,%rcx), %al */
    assert_false(DECODE("\x88\x04\x0a").traits & TRAIT_PURE);     /* mov %al, (%rdx,%rcx) */
    assert_false(DECODE("\x66\x0f\x6e\xc0").traits & TRAIT_PURE); /* movd %eax, %xmm0 */
    assert_false(DECODE("\xf7\xf1").traits & TRAIT_PURE);         /* div %ecx */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_count_from_the_end),
        cmocka_unit_test(what_may_be_left_unchanged_is_read),
        cmocka_unit_test(only_what_changes_general_registers_alone_is_pure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
