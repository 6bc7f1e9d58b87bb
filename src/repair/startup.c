#include "repair/startup.h"

#include "abi/afl.h"
#include "base/number.h"

/* What the runtime counts in while no fuzzer gives it a map. */
#define PRIVATE_MAP_SIZE (1U << 21)

#define EAX operand_register(REGISTER_RAX, 4)
#define ECX operand_register(REGISTER_RCX, 4)
#define RDX operand_register(REGISTER_RDX, 8)
#define RSI operand_register(REGISTER_RSI, 8)
#define RDI operand_register(REGISTER_RDI, 8)

static const char dump_variable[] = "AFL_DUMP_MAP_SIZE=";

/* Raises a variable of 32 bits to eax, and leaves its value there. */
static void raise_variable(Assembly *assembly, uint64_t address) {
    ASSEMBLE(assembly, CMP, EAX, operand_at(address, 4));
    ASSEMBLE(assembly, CMOVB, EAX, operand_at(address, 4));
    ASSEMBLE(assembly, MOV, operand_at(address, 4), EAX);
}

/* Numbers the guards from __afl_final_loc on, and leaves the next number in eax. */
static void number_guards(Assembly *assembly, const Counters *counters, bool attached) {
    ASSEMBLE(assembly, MOV, EAX, operand_at(counters->runtime.final_loc, 4));
    if (attached) { /* adds 1 if it is below the size, and so still the last index */
        ASSEMBLE(assembly, CMP, EAX, operand_at(counters->runtime.map_size, 4));
        ASSEMBLE(assembly, ADC, EAX, operand_immediate(0));
    }
    ASSEMBLE(assembly, LEA, RDI, operand_at(counters->first, 8));
    ASSEMBLE(assembly, MOV, ECX, operand_immediate((int64_t)counters->count));
    uint64_t loop = assembly_here(assembly);
    ASSEMBLE(assembly, STOSD, {0});
    ASSEMBLE(assembly, INC, EAX);
    ASSEMBLE(assembly, LOOP, operand_immediate((int64_t)loop));
}

/* __afl_final_loc is the last index. In version 4 it is the size once the map is attached. */
static void grow(Assembly *assembly, const Counters *counters, bool attached) {
    if (counters->counting == COUNTING_GUARD)
        number_guards(assembly, counters, attached);
    else
        ASSEMBLE(assembly, MOV, EAX,
                 operand_immediate((int64_t)(counters->first + counters->count - !attached)));
    raise_variable(assembly, counters->runtime.final_loc);
}

/* Returns by way of the function that numbers guards, which `function` names. */
static void register_guards(Assembly *assembly, const Counters *counters,
                            ZydisEncoderOperand function) {
    ASSEMBLE(assembly, POP, RDX);
    ASSEMBLE(assembly, LEA, RDI, operand_at(counters->first, 8));
    ASSEMBLE(assembly, LEA, RSI,
             operand_at(counters->first + counters->count * sizeof(uint32_t), 8));
    ASSEMBLE(assembly, JMP, function);
}

/* Version 5 derives more sizes from the guards, and may end the map with the table of AFL_LLVM_BUG,
 * so it must number the new guards itself. Falls through for version 4, and for a map with IJON's
 * tables, which it would lose: there the new counters share the table of IJON_SET. */
static void let_runtime_number(Assembly *assembly, const Counters *counters) {
    const Runtime *runtime = &counters->runtime;
    ASSEMBLE(assembly, MOV, EAX, operand_at(runtime->map_size, 4));
    ASSEMBLE(assembly, SUB, EAX, operand_at(runtime->final_loc, 4));
    ASSEMBLE(assembly, DEC, EAX);
    ASSEMBLE(assembly, AND, EAX, operand_immediate(~(int64_t)AFL_BUG_MAP_SIZE));
    size_t other_layout = assembly_jump_ahead(assembly, ZYDIS_MNEMONIC_JNZ);
    register_guards(assembly, counters, operand_immediate((int64_t)runtime->guard_init));
    assembly_land(assembly, other_layout);
}

/* Falls through if the environment, which a constructor gets in rdx, has the variable `name`.
 * Returns the jump that is taken otherwise. */
static size_t search_environment(Assembly *assembly, uint64_t name, size_t length) {
    uint64_t loop = assembly_here(assembly);
    ASSEMBLE(assembly, MOV, RSI, operand_memory(REGISTER_RDX, REGISTER_NONE, 0, 8));
    ASSEMBLE(assembly, ADD, RDX, operand_immediate(sizeof(char *)));
    ASSEMBLE(assembly, TEST, RSI, RSI);
    size_t absent = assembly_jump_ahead(assembly, ZYDIS_MNEMONIC_JZ);
    ASSEMBLE(assembly, LEA, RDI, operand_at(name, 8));
    ASSEMBLE(assembly, MOV, ECX, operand_immediate((int64_t)length));
    uint64_t compare = assembly_here(assembly);
    ASSEMBLE(assembly, CMPSB, {0});
    ASSEMBLE(assembly, LOOPE, operand_immediate((int64_t)compare));
    ASSEMBLE(assembly, JNZ, operand_immediate((int64_t)loop));
    return absent;
}

/* The map grows after it is attached and before the fork server announces it: the runtime refuses
 * to attach over 64 KB unless AFL_MAP_SIZE is set, which afl-showmap leaves to its user, although
 * it has room for 8 MB. Only a request for the size, which ends the process, must see it sooner. */
static uint64_t wrap_attaching(Assembly *assembly, const Counters *counters) {
    uint64_t name = assembly_here(assembly);
    buffer_append(&assembly->bytes, (Bytes){(const uint8_t *)dump_variable, sizeof dump_variable});
    assembly_align(assembly, 16);
    uint64_t entry = assembly_here(assembly);
    ASSEMBLE(assembly, ENDBR64, {0});
    ASSEMBLE(assembly, PUSH, RDX);
    size_t absent = search_environment(assembly, name, sizeof dump_variable - 1);
    grow(assembly, counters, false);
    assembly_land(assembly, absent);
    ASSEMBLE(assembly, CALL, operand_immediate((int64_t)counters->runtime.constructor));
    if (counters->counting == COUNTING_GUARD && counters->runtime.guard_init)
        let_runtime_number(assembly, counters);
    grow(assembly, counters, true);
    raise_variable(assembly, counters->runtime.map_size);
    ASSEMBLE(assembly, POP, RDX);
    ASSEMBLE(assembly, RET, {0});
    return entry;
}

/* A library registers its new guards as it does the others. */
static uint64_t wrap_registering(Assembly *assembly, const Counters *counters) {
    uint64_t entry = assembly_here(assembly);
    ASSEMBLE(assembly, ENDBR64, {0});
    ASSEMBLE(assembly, PUSH, RDX);
    ASSEMBLE(assembly, CALL, operand_immediate((int64_t)counters->runtime.constructor));
    register_guards(assembly, counters, operand_at(counters->runtime.guard_init_slot, 8));
    return entry;
}

bool startup_write(const Audit *audit, const Counters *counters, Assembly *assembly, Output *output,
                   Error *error) {
    const Runtime *runtime = &counters->runtime;
    bool guarded = counters->counting == COUNTING_GUARD;
    if (counters->count == 0 || (!guarded && counters->counting != COUNTING_INDEX))
        return true;
    AddressSpan guards = audit->scheme.guards;
    uint64_t size = counters->count +
                    (guarded ? (guards.end - guards.start) / sizeof(uint32_t) : counters->first);
    if (size >= PRIVATE_MAP_SIZE)
        return error_set(error, "its map would have over 2 MB: try --minimal");
    assembly_align(assembly, 16);
    if (runtime->linked && runtime->last_index_field != runtime->final_loc)
        output_set_pointer(output, runtime->constructor_slot, wrap_attaching(assembly, counters));
    else if (guarded)
        output_set_pointer(output, runtime->constructor_slot, wrap_registering(assembly, counters));
    else
        number_write(output_at(output, runtime->last_index_field, 4), 4, false, size - 1);
    return true;
}
