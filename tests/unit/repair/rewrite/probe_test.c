/* Runs each form of probe between code that sets and code that reads all that it could spoil. */
#include "unit.h"

#include "repair/rewrite/probe.h"

#include <sys/mman.h>

#define PAGE 4096
#define RED_ZONE 128
#define STATUS_FLAGS 0x8d5U
#define INDEX 77
#define QWORD(number) operand_register(number, 8)
#define FIELD(offset) operand_memory(REGISTER_RBX, REGISTER_NONE, offset, 8)

typedef struct Machine {
    uint64_t registers[REGISTER_COUNT], flags, red_zone[2];
} Machine;

/* What a probe reaches relative to rip. */
typedef struct Module {
    uint8_t code[PAGE];
    uint8_t *area_pointer, **area_slot;
    uint32_t guard;
    uint8_t map[PAGE];
} Module;

static const Register volatiles[] = {REGISTER_RAX, REGISTER_RCX, REGISTER_RDX,
                                     REGISTER_RSI, REGISTER_RDI, REGISTER_R8,
                                     REGISTER_R9,  REGISTER_R10, REGISTER_R11};

static void move(Assembly *code, ZydisEncoderOperand field, ZydisEncoderOperand other, bool load) {
    ASSEMBLE(code, MOV, load ? other : field, load ? field : other);
}

static void move_registers(Assembly *code, bool load) {
    for (size_t i = 0; i < COUNT_OF(volatiles); i++)
        move(code, FIELD(8 * volatiles[i]), QWORD(volatiles[i]), load);
}

static void move_red_zone(Assembly *code, bool load) {
    for (int i = 0; i < 2; i++) {
        ZydisEncoderOperand field = FIELD((int)offsetof(Machine, red_zone) + 8 * i);
        ZydisEncoderOperand slot =
            operand_memory(REGISTER_RSP, REGISTER_NONE, i ? -8 : -RED_ZONE, 8);
        ASSEMBLE(code, MOV, QWORD(REGISTER_RAX), load ? field : slot);
        ASSEMBLE(code, MOV, load ? slot : field, QWORD(REGISTER_RAX));
    }
}

static void assemble(Module *module, const Counters *counters, uint64_t counter, RegisterSet live) {
    Assembly code = {.address = (uintptr_t)module->code};
    ASSEMBLE(&code, PUSH, QWORD(REGISTER_RBX));
    ASSEMBLE(&code, MOV, QWORD(REGISTER_RBX), QWORD(REGISTER_RDI));
    ASSEMBLE(&code, PUSH, FIELD(offsetof(Machine, flags)));
    ASSEMBLE(&code, POPFQ, {0});
    move_red_zone(&code, true);
    move_registers(&code, true);
    probe_write(&(ProbeStyle){.counters = counters}, counter, live, &code);
    move_registers(&code, false);
    move_red_zone(&code, false);
    ASSEMBLE(&code, PUSHFQ, {0});
    ASSEMBLE(&code, POP, FIELD(offsetof(Machine, flags)));
    ASSEMBLE(&code, POP, QWORD(REGISTER_RBX));
    ASSEMBLE(&code, RET, {0});
    assert_false(code.failed);
    memcpy(module->code, code.bytes.data, code.bytes.size);
    assembly_free(&code);
}

/* UBSan would look for a signature before the code. */
__attribute__((no_sanitize("function"))) static void run(Module *module, RegisterSet live,
                                                         uint64_t flags) {
    Machine before = {.flags = flags, .red_zone = {0x1111, 0x2222}};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        before.registers[i] = UINT64_C(0x0123456789abcdef) * (i + 1);
    Machine after = before;
    ((void (*)(Machine *))(uintptr_t)module->code)(&after);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (live & SET_OF_REGISTER(i))
            assert_int_equal(after.registers[i], before.registers[i]);
    if (live & SET_OF_FLAGS)
        assert_int_equal(after.flags & STATUS_FLAGS, flags);
    assert_memory_equal(after.red_zone, before.red_zone, sizeof before.red_zone);
}

static void check(Module *module, Counting counting, bool linked, RegisterSet live) {
    uintptr_t area = linked ? (uintptr_t)&module->area_pointer : (uintptr_t)&module->area_slot;
    Counters counters = {.counting = counting, .runtime = {.linked = linked, .area = area}};
    assemble(module, &counters, counting == COUNTING_GUARD ? (uintptr_t)&module->guard : INDEX,
             live);
    module->map[INDEX] = 0;
    run(module, live, 0);
    run(module, live, STATUS_FLAGS);
    assert_int_equal(module->map[INDEX], 2);
    module->map[INDEX] = UINT8_MAX;
    run(module, live, 0);
    assert_int_equal(module->map[INDEX], live & SET_OF_FLAGS ? 0 : UINT8_MAX);
}

TEST(a_probe_counts_and_spoils_nothing_that_is_live) {
    Module *module = mmap(NULL, sizeof *module, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(module, MAP_FAILED);
    module->area_pointer = module->map;
    module->area_slot = &module->area_pointer;
    module->guard = INDEX;
    for (size_t first = 0; first < REGISTER_COUNT; first++)
        for (size_t second = first; second < REGISTER_COUNT; second++)
            for (int form = 0; form < 8; form++) {
                RegisterSet dead = SET_OF_REGISTER(first) | SET_OF_REGISTER(second) |
                                   (form & 1 ? SET_OF_FLAGS : 0);
                check(module, form & 2 ? COUNTING_GUARD : COUNTING_INDEX, form & 4, ~dead);
            }
    munmap(module, sizeof *module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_probe_counts_and_spoils_nothing_that_is_live),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
