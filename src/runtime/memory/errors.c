#include "runtime/memory/errors.h"

#include "runtime/failure/failure.h"
#include "runtime/memory/arena.h"
#include "runtime/memory/frames.h"
#include "runtime/memory/globals.h"
#include "runtime/memory/mapped_blocks.h"
#include "runtime/memory/origins.h"
#include "runtime/memory/poison.h"
#include "runtime/x86_64/check_entry.h"
#include "runtime/x86_64/context.h"

MemoryObject mirage_errors_find_block(uintptr_t address) {
    return mirage_arena_owns(address) ? mirage_arena_find(address)
                                      : mirage_mapped_blocks_find(address);
}

static bool misses(const MemoryObject *object, uintptr_t address) {
    return object->kind == MIRAGE_FREED_BLOCK ||
           (object->kind && !mirage_object_holds(object, address));
}

static bool misses_block(uintptr_t address, MemoryObject *block) {
    *block = mirage_errors_find_block(address);
    return misses(block, address) || (!block->kind && mirage_arena_owns(address));
}

/* A block or a global may be a stack, with variables inside it. */
bool mirage_errors_find_missed(uintptr_t address, MemoryObject *missed) {
    if (misses_block(address, missed))
        return true;
    *missed = mirage_globals_find(address);
    if (!misses(missed, address))
        *missed = mirage_frames_find(address);
    return misses(missed, address);
}

static MemoryFinding describe(MirageMemoryKind kind, BadAccess access, const MemoryObject *object,
                              const char *function) {
    MemoryFinding finding = {.error = {.kind = (uint8_t)kind,
                                       .object = (uint8_t)object->kind,
                                       .writes = access.writes,
                                       .access_size = access.size,
                                       .object_size = object->size,
                                       .offset = (int64_t)(access.start - object->start)}};
    mirage_copy_text(finding.error.function, sizeof finding.error.function,
                     function ? function : "");
    if (object->variable) {
        finding.error.line = object->variable->line;
        mirage_copy_text(finding.error.name, sizeof finding.error.name, object->variable->name);
    }
    if (object->kind >= MIRAGE_STACK_VARIABLE)
        finding.origins[MIRAGE_ALLOCATED] =
            (Origin){1, {object->variable ? object->function : object->start}};
    else
        for (unsigned event = 0; object->kind && event < MIRAGE_ORIGINS; event++)
            finding.origins[event] = mirage_origins_find(object->start, event);
    return finding;
}

static MirageMemoryKind kind_of_access(BadAccess access, const MemoryObject *missed) {
    if (missed->kind == MIRAGE_FREED_BLOCK && mirage_object_holds(missed, access.start))
        return MIRAGE_USE_AFTER_FREE;
    return missed->kind == MIRAGE_STACK_VARIABLE    ? MIRAGE_STACK_BUFFER_OVERFLOW
           : missed->kind == MIRAGE_GLOBAL_VARIABLE ? MIRAGE_GLOBAL_OVERFLOW
                                                    : MIRAGE_HEAP_OVERFLOW;
}

static _Noreturn void fail(MirageMemoryKind kind, BadAccess access, const MemoryObject *object,
                           Culprit culprit) {
    MemoryFinding finding = describe(kind, access, object, culprit.function);
    mirage_failure_by_check(&finding, (Interruption){.place = culprit.place});
}

void mirage_errors_fail_access(BadAccess access, const MemoryObject *missed, Culprit culprit) {
    fail(kind_of_access(access, missed), access, missed, culprit);
}

void mirage_errors_fail_free(uintptr_t address, Culprit culprit) {
    MemoryObject object = mirage_errors_find_block(address);
    bool twice = object.kind == MIRAGE_FREED_BLOCK && object.start == address;
    if (!object.kind)
        object = mirage_globals_find(address);
    if (!object.kind && !(address >> CPU_ADDRESS_BITS) && !mirage_poison_is_shadow(address))
        object = mirage_frames_find(address);
    fail(twice ? MIRAGE_DOUBLE_FREE : MIRAGE_BAD_FREE, (BadAccess){.start = address}, &object,
         culprit);
}

void mirage_errors_fail_overlap(BadAccess write, uintptr_t source, Culprit culprit) {
    fail(MIRAGE_OVERLAP, write, &(MemoryObject){.start = source}, culprit);
}

bool mirage_errors_on_fault(siginfo_t *info, void *context) {
    uintptr_t address = (uintptr_t)info->si_addr, tested = 0;
    if (address == mirage_context_instruction(context))
        return false;
    /* The access itself then faults, and shows whether it reads or writes. */
    if (mirage_check_entry_was_testing(context, &tested) && !mirage_poison_is_shadow(tested)) {
        mirage_check_entry_pass(context);
        return true;
    }
    MemoryObject missed;
    uint32_t facts = mirage_context_access(context);
    if (!facts || !misses_block(address, &missed))
        return false;
    BadAccess access = {address, 0, facts == MIRAGE_FAULT_WRITE};
    MemoryFinding finding = describe(kind_of_access(access, &missed), access, &missed, NULL);
    mirage_failure_by_check(&finding, (Interruption){.info = info, .context = context});
}
