#include "runtime/memory/frames.h"

#include "runtime/base/loaded_image.h"
#include "runtime/failure/unwind.h"
#include "runtime/memory/arena.h"
#include "runtime/memory/mapped_blocks.h"
#include "runtime/memory/poison.h"
#include "runtime/variants/safe_read.h"

#include <sys/single_threaded.h>

/* How far below an address its header is sought, on another thread's stack. */
#define MAX_FOREIGN_FRAME ((uintptr_t)1 << 20)
/* After a jump, poison is removed down to the first stretch of this many bytes that has none. What
 * lies lower costs a search whenever it is touched. */
#define CLEAN_STRETCH ((uintptr_t)16 << 10)
#define HEADER_ALIGNMENT 16U

static size_t varying_frame_size(const MirageFrameLayout *layout, size_t size) {
    const MirageVariable *variable = (const MirageVariable *)(layout + 1);
    return (variable->offset + size + MIRAGE_VARYING_RED_ZONE) / MIRAGE_GRANULE * MIRAGE_GRANULE;
}

/* `function` is that of the call whose frame holds the header, or 0 if that is not known. */
static MemoryObject find_behind(uintptr_t header, uintptr_t function, uintptr_t address) {
    const uintptr_t *words = address_pointer(header);
    const MirageFrameLayout *layout = address_pointer(words[0]);
    if (words[0] % _Alignof(MirageFrameLayout) || !mirage_loaded_image_at(words[0]).name ||
        layout->magic != MIRAGE_LAYOUT_MAGIC)
        return (MemoryObject){0};
    uintptr_t owner = words[0] + (uintptr_t)layout->function;
    size_t size = layout->size ? layout->size : varying_frame_size(layout, words[1]);
    MemoryObject nearest = {0};
    if ((function && function != owner) || address - header >= size)
        return nearest;
    const MirageVariable *variables = (const MirageVariable *)(layout + 1);
    for (const MirageVariable *one = variables; one < variables + layout->count; one++) {
        MemoryObject object = {MIRAGE_STACK_VARIABLE, header + one->offset,
                               layout->size ? one->size : words[1], one, owner};
        nearest = mirage_object_nearer(nearest, object, address);
    }
    return nearest;
}

/* Such a stack cannot be unwound from here. A coroutine's might have been given up long ago. */
static bool may_be_other_threads(uintptr_t address) {
    return !__libc_single_threaded && !mirage_arena_owns(address) &&
           !mirage_mapped_blocks_find(address).kind;
}

MemoryObject mirage_frames_find(uintptr_t address) {
    CallFrame frame = mirage_unwind_find_frame(address);
    if (!frame.function && !may_be_other_threads(address))
        return (MemoryObject){0};
    uintptr_t lowest = frame.function                ? frame.start
                       : address > MAX_FOREIGN_FRAME ? address - MAX_FOREIGN_FRAME
                                                     : 0;
    for (uintptr_t header = address & -(uintptr_t)HEADER_ALIGNMENT; header >= lowest && header;
         header -= HEADER_ALIGNMENT) {
        if (*mirage_poison_at(header) != MIRAGE_POISON_FRAME_START ||
            !mirage_safe_read(&(uint8_t){0}, address_pointer(header), 1, false))
            continue;
        MemoryObject object = find_behind(header, frame.function, address);
        if (object.kind)
            return object;
    }
    return (MemoryObject){0};
}

void __mirage_checked_alloca(uintptr_t *header, const MirageFrameLayout *layout, size_t size) {
    const MirageVariable *variable = (const MirageVariable *)(layout + 1);
    uintptr_t start = (uintptr_t)header;
    /* A negative size leaves no room at all. */
    size = size >> CPU_ADDRESS_BITS ? 0 : size;
    header[0] = (uintptr_t)layout;
    header[1] = size;
    mirage_poison_set(start, variable->offset, MIRAGE_POISON_FRAME_START);
    mirage_poison_after(start + variable->offset + size, start + varying_frame_size(layout, size),
                        MIRAGE_POISON_FRAME_END);
}

void __mirage_checked_release(uintptr_t start, uintptr_t end) {
    if (start < end)
        mirage_poison_set(start, end - start, 0);
}

static bool is_frame_poison(uint8_t value) {
    return value >= MIRAGE_POISON_FRAME_START && value <= MIRAGE_POISON_FRAME_END;
}

/* The stack may lie in a heap block or a global, so the poison of those is left alone. */
void __mirage_checked_landed(int jumped) {
    uint8_t *end = mirage_poison_at((uintptr_t)__builtin_frame_address(0) + 2 * sizeof(void *));
    for (bool found = jumped; found; end -= CLEAN_STRETCH / MIRAGE_GRANULE) {
        found = false;
        for (uint8_t *at = end - CLEAN_STRETCH / MIRAGE_GRANULE;
             (at += mirage_poison_next(at, end) - at) < end; at++) {
            if (is_frame_poison(at[*at < MIRAGE_GRANULE])) {
                *at = 0;
                found = true;
            }
        }
    }
}
