/* The target's side of the pieces in a task for a custom mutator. */
#ifndef MIRAGE_RUNTIME_COMPAT_MUTATOR_PIECES_H
#define MIRAGE_RUNTIME_COMPAT_MUTATOR_PIECES_H

#include "abi/mutation.h"
#include "runtime/base/runtime.h"

#include <stdatomic.h>
#include <string.h>

static inline Input pieces_at(const MiragePieces *pieces, size_t index) {
    return (Input){pieces->bytes + pieces->items[index].offset, pieces->items[index].size};
}

static inline bool pieces_have_room(const MiragePieces *pieces) {
    return pieces->count < MIRAGE_MAX_PIECES && pieces->used < MIRAGE_PIECE_BYTES;
}

/* Adds a dropped piece if there is no data or no room. `size` is at most MIRAGE_MAX_INPUT. */
static inline void pieces_add(MiragePieces *pieces, const uint8_t *data, size_t size) {
    MiragePiece piece = {.size = MIRAGE_DROPPED};
    if (data && pieces->used < MIRAGE_PIECE_BYTES) {
        piece = (MiragePiece){pieces->used, (uint32_t)size};
        memcpy(pieces->bytes + pieces->used, data, size);
        pieces->used += piece.size;
    }
    pieces->items[pieces->count] = piece;
    atomic_signal_fence(memory_order_release); /* what is counted survives a crash */
    pieces->count++;
}

#endif
