#include "repair/runtime.h"

#include "base/number.h"
#include "repair/rewrite/dynamic.h"

#include <string.h>

#define GUARD_INIT "__sanitizer_cov_trace_pc_guard_init"
/* The store to __afl_final_loc is among the first instructions of its constructor. */
#define CONSTRUCTOR_BYTES 128U

static uint64_t address_of(const Image *image, const char *name) {
    const Symbol *symbol = image_symbol(image, name);
    return symbol && symbol->address < IMAGE_IMPORTS ? symbol->address : 0;
}

static uint64_t slot_of(const Image *image, const char *name) {
    for (size_t i = 0; i < image->relocations.count; i++) {
        const Relocation *slot = &image->relocations.items[i];
        if ((slot->type == R_X86_64_GLOB_DAT || slot->type == R_X86_64_JUMP_SLOT) && slot->symbol &&
            strcmp(slot->symbol, name) == 0)
            return slot->address;
    }
    return 0;
}

static bool decode(const Code *code, uint64_t address, Instruction *instruction) {
    return instruction_decode(&code->decoder, image_bytes(code->image, address), address,
                              instruction);
}

/* The address that an instruction names, through the GOT if it loads from there. */
static uint64_t address_named(const Image *image, const Instruction *instruction) {
    if (!(instruction->traits & TRAIT_RIP_RELATIVE))
        return (uint64_t)(instruction->immediate ? instruction->immediate
                                                 : instruction->displacement);
    const Relocation *slot = image_relocation(image, instruction->target);
    return slot && instruction->mnemonic == ZYDIS_MNEMONIC_MOV ? slot->value : instruction->target;
}

/* __afl_map_size is not a dynamic symbol. It is the one variable that starts as the default size
 * among those that the guards' initialiser names. */
static uint64_t find_map_size(const Code *code) {
    const Image *image = code->image;
    const Symbol *user = image_symbol(image, GUARD_INIT);
    uint64_t found = address_of(image, "__afl_map_size");
    Instruction instruction;
    for (uint64_t at = 0; !found && user && at < user->size; at += instruction.length) {
        if (!decode(code, user->address + at, &instruction))
            break;
        uint64_t address = address_named(image, &instruction);
        Bytes value = image_bytes(image, address);
        if (image_maps(image, address, PF_W) && value.size >= 4 &&
            number_read(value.data, 4, false) == AFL_MAP_SIZE)
            found = address;
    }
    return found;
}

/* Looks for `mov $N, __afl_final_loc`, with the address in the instruction or in a register. */
static void find_last_index(const Code *code, uint64_t constructor, uint64_t final_loc,
                            Runtime *runtime) {
    Instruction step;
    uint8_t holder = REGISTER_NONE;
    for (uint64_t at = 0;
         at < CONSTRUCTOR_BYTES && decode(code, constructor + at, &step) && step.flow == FLOW_NEXT;
         at += step.length) {
        bool stores = step.mnemonic == ZYDIS_MNEMONIC_MOV && step.operands[0].size == 4 &&
                      step.operands[0].kind == OPERAND_MEMORY &&
                      step.operands[1].kind == OPERAND_IMMEDIATE;
        bool direct = step.target == final_loc || (uint64_t)step.displacement == final_loc;
        if (stores && (direct || (holder != REGISTER_NONE && step.base == holder))) {
            runtime->last_index = (uint32_t)step.immediate;
            runtime->last_index_field = instruction_end(&step) - 4;
            return;
        }
        if (step.operands[0].kind == OPERAND_REGISTER &&
            address_named(code->image, &step) == final_loc)
            holder = step.operands[0].number;
    }
}

static void find_initial_index(const Image *image, Runtime *runtime) {
    uint64_t final_loc = address_of(image, "__afl_final_loc");
    Bytes value = final_loc ? image_bytes(image, final_loc) : (Bytes){0};
    runtime->last_index = value.size >= 4 ? (uint32_t)number_read(value.data, 4, false) : 0;
    runtime->last_index_field = runtime->last_index ? final_loc : 0;
}

/* Wraps the constructor that attaches the map, or a library's first. */
static void study_constructors(const Audit *audit, Runtime *runtime) {
    const Image *image = audit->code->image;
    const Symbol *final_loc = image_symbol(image, "__afl_final_loc");
    uint64_t wanted = address_of(image, "__afl_auto_early");
    AddressSpan array = dynamic_table(image, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
    if (array.start == 0)
        array = image_section_span(image, ".init_array");
    uint64_t constructor = 0;
    for (uint64_t slot = array.start; slot < array.end && image_pointer(image, slot, &constructor);
         slot += sizeof constructor) {
        if (!runtime->constructor && (wanted ? constructor == wanted : !runtime->linked) &&
            image_maps(image, constructor, PF_X)) {
            runtime->constructor_slot = slot;
            runtime->constructor = constructor;
        }
        if (audit->kind == PROBE_AFL_LTO && final_loc && !runtime->last_index_field)
            find_last_index(audit->code, constructor, final_loc->address, runtime);
    }
}

/* The name of what is missing, or NULL. */
static const char *missing_part(const Runtime *runtime, ProbeKind kind) {
    bool guarded_library = kind == PROBE_AFL_PCGUARD && !runtime->linked;
    if (!runtime->area)
        return "__afl_area_ptr";
    if (kind == PROBE_AFL_CLASSIC && !runtime->final_loc)
        return NULL;
    if (runtime->linked && !runtime->final_loc)
        return "__afl_final_loc";
    if (runtime->linked && !runtime->map_size)
        return "__afl_map_size";
    if ((runtime->linked || guarded_library) && !runtime->constructor)
        return "the runtime's constructor";
    if (guarded_library && !runtime->guard_init_slot)
        return GUARD_INIT;
    if (kind == PROBE_AFL_LTO && !runtime->last_index_field)
        return "the number of counters, which AFL_LLVM_LTO_DONTWRITEID leaves out,";
    return NULL;
}

bool runtime_find(const Audit *audit, Runtime *runtime, Error *error) {
    const Image *image = audit->code->image;
    uint64_t area = audit->scheme.area_pointer;
    *runtime = (Runtime){.linked = area < IMAGE_IMPORTS};
    if (runtime->linked) {
        runtime->area = area;
        runtime->final_loc = address_of(image, "__afl_final_loc");
        runtime->guard_init = address_of(image, GUARD_INIT);
        runtime->map_size = find_map_size(audit->code);
    } else {
        runtime->area = slot_of(image, "__afl_area_ptr");
        runtime->guard_init_slot = slot_of(image, GUARD_INIT);
    }
    study_constructors(audit, runtime);
    if (audit->kind == PROBE_AFL_LTO && !runtime->last_index_field)
        find_initial_index(image, runtime);
    const char *missing = missing_part(runtime, audit->kind);
    return !missing ||
           error_set(error, "%s cannot be found in it, and new counters need that", missing);
}
