#include "runtime/memory/origins.h"

#include "runtime/base/reserve.h"

/* In both tables, a newer entry replaces an older one with the same place. */
#define BLOCK_SLOTS (1U << 22)
#define STACK_SLOTS (1U << 18)
/* Unwinding so many frames takes about a second. After that, a stack is only its first call. */
#define MAX_UNWOUND_FRAMES 2000000U

typedef struct BlockSlot {
    uintptr_t block;
    uint32_t stacks[MIRAGE_ORIGINS]; /* their hashes */
} BlockSlot;

bool mirage_origins_are_noted;
static BlockSlot *block_slots;
static Origin *stack_slots;
static size_t unwound_frames;

void mirage_origins_start(void) {
    block_slots = mirage_reserve(BLOCK_SLOTS * sizeof *block_slots);
    stack_slots = mirage_reserve(STACK_SLOTS * sizeof *stack_slots);
    mirage_origins_are_noted = true;
}

static BlockSlot *slot_of_block(uintptr_t block) {
    return &block_slots[(block / 32 + mirage_mix(0, block >> 20)) % BLOCK_SLOTS];
}

static uint32_t hash_origin(const Origin *origin) {
    uint64_t hash = 0;
    for (size_t i = 0; i < origin->count && i < MIRAGE_ORIGIN_FRAMES; i++)
        hash = mirage_mix(hash, origin->addresses[i]);
    return (uint32_t)hash;
}

void mirage_origins_note(uintptr_t block, unsigned event, uintptr_t caller) {
    Origin origin = {1, {caller - 1}};
    if (unwound_frames < MAX_UNWOUND_FRAMES) {
        StackWalk walk;
        mirage_unwind((Interruption){.place = caller}, MIRAGE_ORIGIN_FRAMES, &walk);
        for (origin.count = 0; origin.count < walk.count; origin.count++)
            origin.addresses[origin.count] = walk.addresses[origin.count];
        unwound_frames += walk.passed + walk.count;
    }
    BlockSlot *slot = slot_of_block(block);
    if (event == MIRAGE_ALLOCATED || slot->block != block)
        *slot = (BlockSlot){.block = block};
    slot->stacks[event] = hash_origin(&origin);
    stack_slots[slot->stacks[event] % STACK_SLOTS] = origin;
}

Origin mirage_origins_find(uintptr_t block, unsigned event) {
    if (!mirage_origins_are_noted || slot_of_block(block)->block != block)
        return (Origin){0};
    uint32_t hash = slot_of_block(block)->stacks[event];
    const Origin *origin = &stack_slots[hash % STACK_SLOTS];
    return hash_origin(origin) == hash ? *origin : (Origin){0};
}
