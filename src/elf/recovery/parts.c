#include "elf/recovery/parts.h"

#include "base/map.h"
#include "elf/address_search.h"

typedef LIST(Part) PartList;
typedef LIST(Instruction) InstructionList;

static bool is_code(const Image *image, AddressSpan span) {
    return span.start < span.end && image_maps(image, span.start, PF_X) &&
           image_bytes(image, span.start).size >= span.end - span.start;
}

/* An FDE comes before a symbol of the same address. */
static int by_start(const void *left, const void *right) {
    const Part *a = left, *b = right;
    if (a->code.start != b->code.start)
        return a->code.start < b->code.start ? -1 : 1;
    return (a->frame.fde < b->frame.fde) - (a->frame.fde > b->frame.fde);
}

static bool list_parts(const Image *image, PartList *parts) {
    FrameList frames = {0};
    bool ok = unwind_frames(image, &frames);
    for (size_t i = 0; i < frames.count; i++)
        if (is_code(image, frames.items[i].code))
            LIST_ADD(parts, (Part){.code = frames.items[i].code, .frame = frames.items[i]});
    free(frames.items);
    for (size_t i = 0; i < image->symbols.count; i++) {
        const Symbol *symbol = &image->symbols.items[i];
        AddressSpan span = {symbol->address, symbol->address + symbol->size};
        if (symbol->type == STT_FUNC && is_code(image, span))
            LIST_ADD(parts, (Part){.code = span});
    }
    if (parts->count)
        qsort(parts->items, parts->count, sizeof(Part), by_start);
    return ok;
}

static const char *name_at(const Image *image, uint64_t address) {
    const Symbol *symbols = NULL;
    size_t count = image_symbols_at(image, address, &symbols);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].type == STT_FUNC && symbols[i].name[0])
            return symbols[i].name;
    return NULL;
}

static bool only_forwards(const InstructionList *decoded, AddressSpan code) {
    const Instruction *last = &decoded->items[decoded->count - 1];
    bool first = decoded->count == 1 ||
                 (decoded->count == 2 && decoded->items[0].mnemonic == ZYDIS_MNEMONIC_ENDBR64);
    return first && last->flow == FLOW_JUMP && !span_holds(code, last->target);
}

/* `scratch` saves each function the slack of a growing list. */
static void decode(const Code *code, Function *function, InstructionList *scratch) {
    Part *part = &function->parts.items[0];
    const uint8_t *bytes = image_bytes(code->image, part->code.start).data;
    scratch->count = 0;
    for (uint64_t at = part->code.start; at < part->code.end;) {
        if (scratch->count == scratch->capacity)
            LIST_RESERVE(scratch, scratch->count + 1);
        Instruction *instruction = &scratch->items[scratch->count];
        Bytes rest = {bytes + (at - part->code.start), part->code.end - at};
        if (!instruction_decode(&code->decoder, rest, at, instruction)) {
            function->doubt = DOUBT_UNDECODABLE;
            break;
        }
        scratch->count++;
        at = only_forwards(scratch, part->code) ? part->code.end : instruction_end(instruction);
    }
    part->count = (uint32_t)scratch->count;
    function->instructions.items =
        memory_copy(scratch->items, scratch->count * sizeof(Instruction));
    function->instructions.count = function->instructions.capacity = scratch->count;
}

static void list_owners(Code *code) {
    code->owners.count = 0;
    for (uint32_t i = 0; i < code->functions.count; i++) {
        const Function *function = &code->functions.items[i];
        for (size_t j = 0; j < function->parts.count; j++)
            LIST_ADD(&code->owners, (FunctionSpan){function->parts.items[j].code, i});
    }
    SORT_BY_ADDRESS(&code->owners);
}

static void add_functions(Code *code, const PartList *parts, bool (*unwanted)(const char *name)) {
    const Image *image = code->image;
    AddressSpan stubs[] = {image_section_span(image, ".plt"), image_section_span(image, ".plt.got"),
                           image_section_span(image, ".plt.sec")};
    uint64_t reached = 0, budget = image->file.size; /* segments may share the file's bytes */
    InstructionList scratch = {0};
    for (size_t i = 0; i < parts->count; i++) {
        AddressSpan span = parts->items[i].code;
        if (span.start < reached || span.end - span.start > budget)
            continue;
        reached = span.end;
        budget -= span.end - span.start;
        Function function = {.address = span.start, .name = name_at(image, span.start)};
        bool skipped = function.name && unwanted && unwanted(function.name);
        for (size_t j = 0; j < COUNT_OF(stubs); j++)
            skipped |= span_holds(stubs[j], span.start);
        if (skipped)
            continue;
        function.parts.items = memory_copy(&parts->items[i], sizeof(Part));
        function.parts.count = function.parts.capacity = 1;
        decode(code, &function, &scratch);
        LIST_ADD(&code->functions, function);
    }
    free(scratch.items);
}

bool parts_find(Code *code, bool (*unwanted)(const char *name), Error *error) {
    PartList parts = {0};
    bool ok = list_parts(code->image, &parts);
    if (ok)
        add_functions(code, &parts, unwanted);
    free(parts.items);
    list_owners(code);
    if (!ok)
        return error_set(error, "its unwind tables are corrupt");
    return code->functions.count ||
           error_set(error, "neither symbols nor unwind tables tell of any function in it");
}

static bool may_jump_into(const Function *function, AddressSpan code) {
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *at = &function->instructions.items[i];
        if (instruction_jumps_directly(at) ? span_holds(code, at->target)
                                           : at->flow == FLOW_JUMP_INDIRECT && !at->target)
            return true;
    }
    return false;
}

/* gcc puts a cold part's FDE right behind its function's, and its code further down. Without a name
 * to go by, nothing but that function may lead to it. */
static bool is_cold_part(const Code *code, const ReferenceList *references, const Function *cold,
                         const Function *hot) {
    if (cold->name ? !strstr(cold->name, ".cold")
                   : cold->address > hot->address || !may_jump_into(hot, cold->parts.items[0].code))
        return false;
    for (size_t i = SEARCH(references, target, cold->address);
         i < references->count && references->items[i].target == cold->address; i++) {
        const Reference *reference = &references->items[i];
        bool own = reference->kind == REFERENCE_DATA
                       ? !image_maps(code->image, reference->from, PF_W)
                       : reference->kind == REFERENCE_JUMP && function_holds(hot, reference->from);
        if (!own && (!cold->name || reference->kind == REFERENCE_CALL))
            return false;
    }
    return cold->address != code->image->header.e_entry;
}

static void join(Function *hot, Function *cold) {
    Part part = cold->parts.items[0];
    part.first = (uint32_t)hot->instructions.count;
    LIST_ADD(&hot->parts, part);
    for (size_t i = 0; i < cold->instructions.count; i++)
        LIST_ADD(&hot->instructions, cold->instructions.items[i]);
    hot->doubt = MAX(hot->doubt, cold->doubt);
    function_free(cold);
}

void parts_join_cold(Code *code, const ReferenceList *references) {
    Function *functions = code->functions.items;
    Map before = {0}; /* from the end of an FDE to its function, plus 1 */
    for (uint32_t i = 0; i < code->functions.count; i++)
        if (functions[i].parts.items[0].frame.fde)
            *map_at(&before, functions[i].parts.items[0].frame.program.end) = i + 1;
    for (uint32_t i = 0; i < code->functions.count; i++) {
        uint32_t hot = map_get(&before, functions[i].parts.items[0].frame.fde) - 1;
        if (hot != NO_INDEX && hot != i && functions[i].parts.count == 1 &&
            functions[hot].parts.count == 1 &&
            is_cold_part(code, references, &functions[i], &functions[hot]))
            join(&functions[hot], &functions[i]);
    }
    map_free(&before);
    size_t kept = 0;
    for (size_t i = 0; i < code->functions.count; i++)
        if (functions[i].parts.count)
            functions[kept++] = functions[i];
    code->functions.count = kept;
    list_owners(code);
}
