#include "unit.h"

#include "base/rng.h"
#include "runtime/x86_64/decode.c" /* NOLINT(bugprone-suspicious-include) */

#include <Zydis/Zydis.h>

#define ROUNDS 400000U

static DecodedKind expected_kind(const ZydisDecodedInstruction *theirs) {
    bool is_direct = theirs->raw.imm[0].is_relative;
    switch (theirs->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return theirs->opcode >= 0x70 && theirs->opcode <= 0x8f ? DECODED_BRANCH
               : is_direct                                      ? DECODED_OTHER
                                                                : DECODED_PLAIN;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct                                ? DECODED_OTHER
               : theirs->mnemonic == ZYDIS_MNEMONIC_JMP ? DECODED_INDIRECT_JUMP
                                                        : DECODED_PLAIN;
    case ZYDIS_CATEGORY_RET:
        return theirs->opcode == 0xc3 ? DECODED_RETURN : DECODED_OTHER;
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_INTERRUPT:
        return DECODED_OTHER;
    default:
        return theirs->mnemonic == ZYDIS_MNEMONIC_SYSCALL ? DECODED_OTHER : DECODED_PLAIN;
    }
}

static void compare(const Decoded *ours, const ZydisDecodedInstruction *theirs) {
    assert_int_equal(ours->size, theirs->length);
    bool jumps = theirs->raw.imm[0].is_relative;
    assert_int_equal(ours->goal,
                     jumps ? ours->address + theirs->length + (uintptr_t)theirs->raw.imm[0].value.s
                           : 0);
    bool is_relative = theirs->attributes & ZYDIS_ATTRIB_HAS_MODRM && theirs->raw.modrm.mod == 0 &&
                       theirs->raw.modrm.rm == 5;
    assert_int_equal(ours->relative_at, is_relative ? theirs->raw.disp.offset : 0);
    /* It does no harm to leave an instruction in place. */
    if (ours->kind != DECODED_OTHER || expected_kind(theirs) != DECODED_PLAIN)
        assert_int_equal(ours->kind, expected_kind(theirs));
}

TEST(random_instructions_are_decoded_as_zydis_does) {
    static const uint8_t starts[] = {0x0f, 0x66, 0x48, 0xc4, 0xc5, 0x62, 0xf3, 0x67, 0x38, 0x3a};
    ZydisDecoder zydis;
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Rng rng = {1};
    unsigned valid = 0, known = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t code[16];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] =
                i < round % 4 ? starts[rng_next(&rng) % sizeof starts] : (uint8_t)rng_next(&rng);
        uintptr_t start = (uintptr_t)code;
        Decoded ours;
        ZydisDecodedInstruction theirs;
        bool is_known = mirage_decode(start, start + sizeof code, &ours);
        /* Zydis also knows the Xeon Phi, whose prefixes mean other things. */
        if (!ZYAN_SUCCESS(
                ZydisDecoderDecodeInstruction(&zydis, NULL, code, sizeof code, &theirs)) ||
            theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNC || theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNCE ||
            theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNCV)
            continue;
        valid++;
        known += is_known;
        if (is_known)
            compare(&ours, &theirs);
        assert_false(mirage_decode(start, start + theirs.length - 1, &ours));
    }
    assert_true(valid > ROUNDS / 4 && known > valid - valid / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_instructions_are_decoded_as_zydis_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
