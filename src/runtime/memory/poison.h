/* Reads and writes the shadow that abi/memory.h describes. */
#ifndef MIRAGE_RUNTIME_MEMORY_POISON_H
#define MIRAGE_RUNTIME_MEMORY_POISON_H

#include "abi/memory.h"
#include "runtime/base/system.h"
#include "runtime/x86_64/cpu.h"

extern uint8_t *mirage_poison_shadow __attribute__((visibility("hidden")));

void mirage_poison_start(void);

/* Whether the address is the shadow's own. Testing it faults. */
bool mirage_poison_is_shadow(uintptr_t address);

static inline uint8_t *mirage_poison_at(uintptr_t address) {
    return mirage_poison_shadow + address / MIRAGE_GRANULE;
}

/* The pages of the shadow of `range`. */
static inline Range mirage_poison_pages(Range range) {
    return (Range){page_floor((uintptr_t)mirage_poison_at(range.start)),
                   page_ceiling((uintptr_t)mirage_poison_at(range.end))};
}

/* As `memset`, which the target may have replaced, and quicker for a few bytes. */
static inline void mirage_fill(uint8_t *bytes, uint8_t value, size_t size) {
    typedef uint8_t Sixteen __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint8_t Four __attribute__((vector_size(4), aligned(1), may_alias));
    if (size > 256) {
        mirage_cpu_fill(bytes, value, size);
    } else if (size >= sizeof(Sixteen)) {
        for (size_t i = 0; i < size - sizeof(Sixteen); i += sizeof(Sixteen))
            *(volatile Sixteen *)(bytes + i) = (Sixteen){0} + value;
        *(Sixteen *)(bytes + size - sizeof(Sixteen)) = (Sixteen){0} + value;
    } else if (size >= sizeof(Four)) {
        size_t second = size >= 2 * sizeof(Four) ? sizeof(Four) : 0, last = size - sizeof(Four);
        *(Four *)bytes = *(Four *)(bytes + second) = (Four){0} + value;
        *(Four *)(bytes + last) = *(Four *)(bytes + last - second) = (Four){0} + value;
    } else if (size) {
        bytes[0] = bytes[size / 2] = bytes[size - 1] = value;
    }
}

/* Gives `value` to each granule that the range touches. It starts at a granule's start. */
static inline void mirage_poison_set(uintptr_t start, size_t size, uint8_t value) {
    mirage_fill(mirage_poison_at(start), value, (size + MIRAGE_GRANULE - 1) / MIRAGE_GRANULE);
}

/* Poisons what lies between an object's end and `limit`, which is a granule's start. */
static inline void mirage_poison_after(uintptr_t end, uintptr_t limit, uint8_t value) {
    uint8_t *shadow = mirage_poison_at(end);
    if (end % MIRAGE_GRANULE)
        *shadow++ = end % MIRAGE_GRANULE;
    mirage_fill(shadow, value, (size_t)(mirage_poison_at(limit) - shadow));
}

/* The first shadow byte in [from, to) that is not 0, or `to`. */
static inline const uint8_t *mirage_poison_next(const uint8_t *from, const uint8_t *to) {
    typedef uint64_t Word __attribute__((aligned(1), may_alias));
    for (const Word *words; to - from >= 4 * (ptrdiff_t)sizeof(Word); from += 4 * sizeof(Word)) {
        words = (const Word *)from;
        if (words[0] | words[1] | words[2] | words[3])
            break;
    }
    for (; from < to; from += sizeof(Word)) {
        uint64_t word = *(const Word *)from;
        if (word) {
            from += __builtin_ctzll(word) / 8;
            break;
        }
    }
    return from < to ? from : to;
}

/* Whether a range of 1 to POISON_FEW_BYTES may be used, by one read of the shadow and no branch. */
#define POISON_FEW_BYTES 56U
static inline bool mirage_poison_is_clear(uintptr_t start, size_t size) {
    typedef uint64_t Word __attribute__((aligned(1), may_alias));
    size_t last = start % MIRAGE_GRANULE + size - 1;
    uint64_t word = *(const Word *)mirage_poison_at(start);
    unsigned bits = (unsigned)(last / MIRAGE_GRANULE * 8);
    int8_t usable = (int8_t)(word >> bits);
    return !(word & ((UINT64_C(1) << bits) - 1)) &
           (!usable | ((int)(last % MIRAGE_GRANULE) < usable));
}

/* How many of these bytes come before the first that is poisoned. They lie in the address space. */
static inline size_t mirage_poison_room(uintptr_t start, size_t size) {
    const uint8_t *end = mirage_poison_at(start + size + MIRAGE_GRANULE - 1);
    const uint8_t *first = mirage_poison_next(mirage_poison_at(start), end);
    if (first == end)
        return size;
    uintptr_t bad = (uintptr_t)(first - mirage_poison_shadow) * MIRAGE_GRANULE +
                    (*first < MIRAGE_GRANULE ? *first : 0);
    return bad <= start ? 0 : bad - start < size ? bad - start : size;
}

#endif
