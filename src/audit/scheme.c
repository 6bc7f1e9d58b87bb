#include "audit/scheme.h"

#include "abi/module.h"
#include "audit/area.h"
#include "base/map.h"
#include "elf/address_search.h"
#include "elf/references.h"

/* Instructions within which afl-gcc's hook counts, and a guard's address reaches its hook. */
#define HOOK_LENGTH 12U
#define ARGUMENT_DISTANCE 8U

#define GUARDS_SECTION "__sancov_guards"
#define COUNTERS_SECTION "__sancov_cntrs"
#define GUARD_HOOK "__sanitizer_cov_trace_pc_guard"
#define PC_HOOK "__sanitizer_cov_trace_pc"

const char *probe_kind_name(ProbeKind kind) {
    static const char *const names[PROBE_KIND_COUNT] = {
        [PROBE_AFL_GCC] = "afl-gcc",
        [PROBE_AFL_CLASSIC] = "afl-classic",
        [PROBE_AFL_PCGUARD] = "afl-pcguard",
        [PROBE_AFL_LTO] = "afl-lto",
        [PROBE_SANCOV_GUARD] = "sancov-guards",
        [PROBE_SANCOV_COUNTERS] = "sancov-counters",
        [PROBE_MIRAGE] = "mirage",
        [PROBE_CALL] = "calls",
    };
    return names[kind];
}

/* It saves the flags, loads the map's address from a variable, and changes a byte behind it. */
static bool read_gcc_hook(const Code *code, CoverageHook *hook) {
    uint64_t address = hook->address, sources[REGISTER_COUNT + 1] = {0};
    for (unsigned i = 0; i < HOOK_LENGTH; i++) {
        Instruction at;
        if (!instruction_decode(&code->decoder, image_bytes(code->image, address), address, &at) ||
            (i == 0 && at.mnemonic != ZYDIS_MNEMONIC_LAHF))
            return false;
        address = instruction_end(&at);
        if (at.mnemonic == ZYDIS_MNEMONIC_MOV && at.operands[0].kind == OPERAND_REGISTER)
            sources[at.operands[0].number] = at.target;
        if (at.mnemonic == ZYDIS_MNEMONIC_XOR && at.target)
            hook->previous = at.target;
        if ((at.traits & TRAIT_STORES) && at.operands[0].size == 1 && sources[at.base]) {
            hook->area_pointer = sources[at.base];
            return true;
        }
    }
    return false;
}

/* The first guard is also the argument of the hook that numbers them. */
static bool takes_guard(const Code *code, const Scheme *scheme, const Function *function,
                        size_t call) {
    for (size_t back = 1; back <= MIN(call, ARGUMENT_DISTANCE); back++) {
        const Instruction *at = &function->instructions.items[call - back];
        if (at->flow != FLOW_NEXT)
            return false;
        if (at->writes & SET_OF_REGISTER(REGISTER_RDI)) {
            uint64_t address = references_operand(code->image, at);
            bool loads =
                at->operands[1].kind == OPERAND_MEMORY && at->mnemonic != ZYDIS_MNEMONIC_LEA;
            return !loads && address > scheme->guards.start && address < scheme->guards.end;
        }
    }
    return false;
}

/* These need no symbol, since a stripped file may have none for them. */
static void find_hooks_by_use(const Code *code, const Function *function, Map *seen,
                              Scheme *scheme) {
    for (size_t i = 0; i < function->instructions.count; i++) {
        const Instruction *call = &function->instructions.items[i];
        if (!instruction_calls(call) || !call->target || (*map_at(seen, call->target))++)
            continue;
        CoverageHook hook = {.address = code_callee(code, call), .kind = PROBE_AFL_GCC};
        if (read_gcc_hook(code, &hook)) {
            scheme->area_pointer = hook.area_pointer;
            scheme->previous = hook.previous;
            LIST_ADD(&scheme->hooks, hook);
        } else if (hook.address && takes_guard(code, scheme, function, i)) {
            LIST_ADD(&scheme->hooks,
                     (CoverageHook){.address = hook.address, .kind = PROBE_SANCOV_GUARD});
        } else if (scheme->guards.end) {
            *map_at(seen, call->target) = 0;
        }
    }
}

static void add_named_hook(const Code *code, const char *name, ProbeKind kind, Scheme *scheme) {
    for (size_t i = 0; i < code->image->symbols.count; i++) {
        const Symbol *symbol = &code->image->symbols.items[i];
        if (!symbol->address || strcmp(symbol->name, name) != 0)
            continue;
        LIST_ADD(&scheme->hooks,
                 (CoverageHook){.address = code_follow(code, symbol->address), .kind = kind});
    }
}

static void add_focus(Focus *focus, uint64_t start, uint64_t end) {
    if (start && start < end)
        LIST_ADD(focus, (AddressSpan){start, end});
}

static void find_focus(Scheme *scheme) {
    Focus *focus = &scheme->focus;
    add_focus(focus, scheme->area_pointer, scheme->area_pointer + 1);
    add_focus(focus, scheme->guards.start, scheme->guards.end);
    add_focus(focus, scheme->counters.start, scheme->counters.end);
    for (size_t i = 0; i < scheme->hooks.count; i++)
        add_focus(focus, scheme->hooks.items[i].area_pointer,
                  scheme->hooks.items[i].area_pointer + 1);
    SORT_BY_ADDRESS(focus);
    size_t kept = 0;
    for (size_t i = 0; i < focus->count; i++)
        if (!kept || focus->items[i].start >= focus->items[kept - 1].end)
            focus->items[kept++] = focus->items[i];
    focus->count = kept;
}

/* Of several hooks at one address, the kind that says most comes first. */
static int by_address_and_kind(const void *left, const void *right) {
    const CoverageHook *a = left, *b = right;
    return a->address != b->address ? address_search_order(a, b) : (int)a->kind - (int)b->kind;
}

bool scheme_check_names(const Image *image, const PathList *probe_calls, Error *error) {
    for (size_t i = 0; probe_calls && i < probe_calls->count; i++) {
        const Symbol *symbol = image_symbol(image, probe_calls->items[i]);
        if (!symbol || !symbol->address)
            return error_set(error, "it has no symbol %s: give --probe-call a name that nm lists",
                             probe_calls->items[i]);
    }
    return true;
}

bool scheme_is_possible(const Image *image, const PathList *probe_calls) {
    /* Every sanitizer's runtime defines the guards' hook, so only an import of it is a sign. */
    const Symbol *guard_hook = image_symbol(image, GUARD_HOOK);
    return (probe_calls && probe_calls->count) || image_section(image, MIRAGE_COUNTERS_SECTION) ||
           image_section(image, COUNTERS_SECTION) || image_section(image, GUARDS_SECTION) ||
           (guard_hook && guard_hook->address >= IMAGE_IMPORTS) || image_symbol(image, PC_HOOK) ||
           area_by_name(image) || area_may_have_runtime(image);
}

void scheme_find(const Code *code, const PathList *probe_calls, Scheme *scheme) {
    const Image *image = code->image;
    bool mirage = image_section(image, MIRAGE_COUNTERS_SECTION) != NULL;
    *scheme = (Scheme){
        .area_pointer = area_by_name(image),
        .guards = image_section_span(image, GUARDS_SECTION),
        .counters = image_section_span(image, mirage ? MIRAGE_COUNTERS_SECTION : COUNTERS_SECTION),
        .mirage = mirage};
    Map seen = {0};
    for (size_t i = 0; i < code->functions.count; i++)
        find_hooks_by_use(code, &code->functions.items[i], &seen, scheme);
    map_free(&seen);
    if (!scheme->area_pointer && !mirage)
        scheme->area_pointer = area_by_use(code);
    add_named_hook(code, GUARD_HOOK, PROBE_SANCOV_GUARD, scheme);
    add_named_hook(code, PC_HOOK, PROBE_CALL, scheme);
    for (size_t i = 0; probe_calls && i < probe_calls->count; i++)
        add_named_hook(code, probe_calls->items[i], PROBE_CALL, scheme);
    if (scheme->hooks.count)
        qsort(scheme->hooks.items, scheme->hooks.count, sizeof(CoverageHook), by_address_and_kind);
    find_focus(scheme);
}

void scheme_free(Scheme *scheme) {
    free(scheme->hooks.items);
    free(scheme->focus.items);
    *scheme = (Scheme){0};
}

const CoverageHook *scheme_hook(const Scheme *scheme, uint64_t callee) {
    size_t at = SEARCH(&scheme->hooks, address, callee);
    const CoverageHook *hooks = scheme->hooks.items;
    return at < scheme->hooks.count && hooks[at].address == callee ? &hooks[at] : NULL;
}
