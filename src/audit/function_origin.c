#include "audit/function_origin.h"

#include "abi/module.h"
#include "base/map.h"
#include "elf/references.h"

#include <string.h>

typedef LIST(uint32_t) FunctionIndices;

bool function_origin_names_variant(const char *name) {
    return mirage_form_of_symbol(name) != MIRAGE_SOURCE;
}

/* `cmpb $VARIANT, mode(%rip); je` for each derived variant, from the last one down. The first `je`
 * may follow a `ja` to the checked form. */
uint32_t function_origin_dispatches(const Scheme *scheme, const Function *function) {
    if (!scheme->mirage || function->blocks.count < MIRAGE_VARIANT_COUNT ||
        function->blocks.items[0].count < 2)
        return 0;
    const Instruction *jump = function_block_end(function, 0), *compare = jump - 1;
    uint32_t blocks = MIRAGE_VARIANT_COUNT - 1 + (jump->mnemonic == ZYDIS_MNEMONIC_JNBE);
    const Instruction *last = function_block_end(function, blocks - 1);
    bool dispatches = blocks < function->blocks.count && compare->mnemonic == ZYDIS_MNEMONIC_CMP &&
                      compare->target && compare->immediate == MIRAGE_VARIANT_COUNT - 1 &&
                      last->mnemonic == ZYDIS_MNEMONIC_JZ && last[-1].target == compare->target &&
                      !function_holds(function, jump->target) &&
                      !function_holds(function, last->target);
    return dispatches ? blocks : 0;
}

static bool is_runtime(const Audit *audit, const Function *function) {
    static const char *const prefixes[] = {"__afl_", "__sanitizer_", "__cmplog_", "__mirage_"};
    for (size_t i = 0; function->name && i < COUNT_OF(prefixes); i++)
        if (strncmp(function->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return scheme_hook(&audit->scheme, function->address) != NULL;
}

/* Gives `origin` to the functions that `pending` leads to by direct calls and jumps, apart from
 * those that are public or have it already. */
static void spread(Audit *audit, FunctionIndices *pending, FunctionOrigin origin) {
    const Code *code = audit->code;
    while (pending->count) {
        const Function *function = &code->functions.items[pending->items[--pending->count]];
        size_t first = 0, end = function->instructions.count;
        uint32_t dispatch = function_origin_dispatches(&audit->scheme, function);
        if (dispatch) {
            size_t body = function->blocks.items[dispatch].first;
            first = origin == FUNCTION_VARIANT ? 0 : body;
            end = origin == FUNCTION_VARIANT ? body : end;
        }
        for (size_t i = first; i < end; i++) {
            const Instruction *at = &function->instructions.items[i];
            bool direct = at->flow == FLOW_CALL || instruction_jumps_directly(at);
            uint32_t callee = direct ? code_function_at(code, at->target) : NO_INDEX;
            if (callee == NO_INDEX || code->functions.items[callee].address != at->target ||
                audit->functions[callee].origin == origin ||
                function_origin_dispatches(&audit->scheme, &code->functions.items[callee]))
                continue;
            audit->functions[callee].origin = origin;
            LIST_ADD(pending, callee);
        }
    }
}

/* The source variant never tests a control byte. */
static bool reads_controls(const Image *image, AddressSpan controls, const Function *function) {
    for (size_t i = 0; i < function->instructions.count; i++)
        if (span_holds(controls, references_operand(image, &function->instructions.items[i])) &&
            function->instructions.items[i].operands[0].size == 1)
            return true;
    return false;
}

/* Whether the first counter that it names is one that an earlier function starts with. */
static bool repeats_counter(const Image *image, AddressSpan counters, const Function *function,
                            Map *seen) {
    for (size_t i = 0; i < function->instructions.count; i++) {
        uint64_t address = references_operand(image, &function->instructions.items[i]);
        if (span_holds(counters, address))
            return (*map_at(seen, address))++;
    }
    return false;
}

/* Without names: the variants are what the dispatches lead to and the source variant does not.
 * Those of a function that nothing calls give themselves away by testing their sites' controls, or
 * by using the counters of the source variant, which comes before them. */
static void find_variants(Audit *audit) {
    const Code *code = audit->code;
    FunctionIndices pending = {0};
    AddressSpan controls = image_section_span(code->image, MIRAGE_CONTROLS_SECTION);
    AddressSpan counters = image_section_span(code->image, MIRAGE_COUNTERS_SECTION);
    Map seen = {0};
    for (uint32_t i = 0; i < code->functions.count; i++) {
        const Function *function = &code->functions.items[i];
        bool dispatches = function_origin_dispatches(&audit->scheme, function);
        bool repeats = repeats_counter(code->image, counters, function, &seen);
        if (!dispatches && (repeats || reads_controls(code->image, controls, function)))
            audit->functions[i].origin = FUNCTION_VARIANT;
        if (dispatches || audit->functions[i].origin == FUNCTION_VARIANT)
            LIST_ADD(&pending, i);
    }
    spread(audit, &pending, FUNCTION_VARIANT);
    for (uint32_t i = 0; i < code->functions.count; i++)
        if (audit->functions[i].origin == FUNCTION_AUDITED)
            LIST_ADD(&pending, i);
    spread(audit, &pending, FUNCTION_AUDITED);
    free(pending.items);
    map_free(&seen);
}

void function_origin_find(Audit *audit) {
    if (audit->scheme.mirage)
        find_variants(audit);
    for (size_t i = 0; i < audit->code->functions.count; i++)
        if (is_runtime(audit, &audit->code->functions.items[i]))
            audit->functions[i].origin = FUNCTION_RUNTIME;
}
