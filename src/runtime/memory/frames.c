#include "runtime/memory/frames.h"

#include "runtime/base/loaded_image.h"
#include "runtime/failure/unwind.h"
#include "runtime/memory/poison.h"

/* How far below an address its header is sought, where the stack cannot be unwound. */
#define MAX_FOREIGN_FRAME ((uintptr_t)1 << 20)
/* After a jump, poison is removed down to the first stretch of this many bytes that has none. What
 * lies lower costs a search whenever it is touched. */
#define CLEAN_STRETCH ((uintptr_t)16 << 10)
#define HEADER_ALIGNMENT 16U

static size_t varying_frame_size(const MirageFrameLayout *layout, size_t size) {
    const MirageVariable *variable = (const MirageVariable *)(layout + 1);
    return (variable->offset + size + MIRAGE_VARYING_RED_ZONE) / MIRAGE_GRANULE * MIRAGE_GRANULE;
}

static uintptr_t main_stack_top;

void mirage_frames_start(const void *main_stack) {
    main_stack_top = (uintptr_t)main_stack;
}

static MemoryObject find_behind(const MirageFrameHeader *header, CallFrame call,
                                uintptr_t address) {
    const MirageFrameLayout *layout = header->layout;
    MemoryObject nearest = {0};
    if ((call.function && header->return_slot != call.end - sizeof(void *)) ||
        (uintptr_t)layout % _Alignof(MirageFrameLayout) ||
        !mirage_loaded_image_at((uintptr_t)layout).name || layout->magic != MIRAGE_LAYOUT_MAGIC)
        return nearest;
    uintptr_t owner = (uintptr_t)layout + (uintptr_t)layout->function, start = (uintptr_t)header;
    size_t size = layout->size ? layout->size : varying_frame_size(layout, header->varying_size);
    if ((call.function && call.function != owner) || address - start >= size)
        return nearest;
    const MirageVariable *variables = (const MirageVariable *)(layout + 1);
    for (const MirageVariable *one = variables; one < variables + layout->count; one++) {
        MemoryObject object = {MIRAGE_STACK_VARIABLE, start + one->offset,
                               layout->size ? one->size : header->varying_size, one, owner};
        nearest = mirage_object_nearer(nearest, object, address);
    }
    return nearest;
}

/* From a thread or a coroutine, a header on the main stack is taken on trust. Any other stack may
 * have been given up long ago. */
MemoryObject mirage_frames_find(uintptr_t address) {
    CallFrame call = mirage_unwind_find_frame(address);
    if (!call.function && main_stack_top - address >= MAIN_STACK_GAP)
        return (MemoryObject){0};
    uintptr_t lowest = call.function ? call.start : address - MAX_FOREIGN_FRAME;
    for (uintptr_t at = address & -(uintptr_t)HEADER_ALIGNMENT; at >= lowest;
         at -= HEADER_ALIGNMENT) {
        if (*mirage_poison_at(at) != MIRAGE_POISON_FRAME_START)
            continue;
        MemoryObject object = find_behind(address_pointer(at), call, address);
        if (object.kind)
            return object;
    }
    return (MemoryObject){0};
}

void __mirage_checked_alloca(MirageFrameHeader *header, size_t size) {
    const MirageVariable *variable = (const MirageVariable *)(header->layout + 1);
    uintptr_t start = (uintptr_t)header;
    /* A negative size leaves no room at all. */
    size = header->varying_size = size >> CPU_ADDRESS_BITS ? 0 : size;
    mirage_poison_set(start, variable->offset, MIRAGE_POISON_FRAME_START);
    mirage_poison_set(start + variable->offset, size, 0);
    mirage_poison_after(start + variable->offset + size,
                        start + varying_frame_size(header->layout, size), MIRAGE_POISON_FRAME_END);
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
