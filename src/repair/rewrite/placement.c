#include "repair/rewrite/placement.h"

void placement_free(Placement *placement) {
    free(placement->positions);
    free(placement->parts);
    *placement = (Placement){0};
}

static uint64_t find_in(const Function *function, const Placement *placement, uint64_t address) {
    uint32_t index = placement->positions ? function_instruction_at(function, address) : NO_INDEX;
    return index == NO_INDEX ? 0 : placement->positions[index].entry;
}

uint64_t placement_find(const Code *code, const Placement *placements, uint64_t address) {
    uint32_t index = code_function_at(code, address);
    return index == NO_INDEX ? 0
                             : find_in(&code->functions.items[index], &placements[index], address);
}

uint64_t placement_in_part(MovedPart part, uint64_t address) {
    AddressSpan old = part.function->parts.items[part.index].code;
    if (address == old.end)
        return part.placement->parts[part.index].end;
    return span_holds(old, address) ? find_in(part.function, part.placement, address) : 0;
}
