#include "runtime/variants/outcome.h"

#include "runtime/variants/safe_read.h"

uint64_t mirage_outcome_order(const MirageSite *site, uint64_t value) {
    uint64_t sign = UINT64_C(1) << (site->size - 1);
    if (site->kind == MIRAGE_SITE_FLOAT)
        return value & sign ? sign - (value ^ sign) : sign + value;
    return site->predicate & MIRAGE_SIGNED ? value ^ sign : value;
}

static bool is_nan(const MirageSite *site, uint64_t value) {
    if (site->kind != MIRAGE_SITE_FLOAT)
        return false;
    return site->size == 32 ? (value & INT32_MAX) > 0x7f800000U
                            : (value & INT64_MAX) > 0x7ff0000000000000U;
}

/* By integers alone: the program may trap on, or read, the flags that a float's compare raises. */
static unsigned relation(const MirageSite *site, uint64_t left, uint64_t right) {
    if (is_nan(site, left) || is_nan(site, right))
        return MIRAGE_UNORDERED;
    left = mirage_outcome_order(site, left);
    right = mirage_outcome_order(site, right);
    return left == right ? MIRAGE_EQUAL : left < right ? MIRAGE_LESS : MIRAGE_GREATER;
}

static uint32_t switch_outcome(const MirageSite *site, uint64_t value) {
    const uint64_t *cases = mirage_site_constants(site);
    uint32_t low = 0;
    uint32_t high = site->outcomes - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (cases[middle] == value)
            return middle + 1;
        if (cases[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

uint32_t mirage_outcome(const MirageSite *site, uint64_t left, uint64_t right) {
    if (site->kind == MIRAGE_SITE_SWITCH)
        return switch_outcome(site, left);
    return (site->predicate & relation(site, left, right)) != 0;
}

static uint8_t folded(uint8_t letter, bool fold) {
    return fold && letter >= 'A' && letter <= 'Z' ? letter | ' ' : letter;
}

/* How many of the first `wanted` bytes of the right operand the left has from `start` on. */
static size_t common(const MemoryOperands *operands, size_t start, size_t wanted, bool fold) {
    size_t count = 0;
    while (count < wanted && start + count < operands->size[0] &&
           folded(operands->bytes[0][start + count], fold) ==
               folded(operands->bytes[1][count], fold))
        count++;
    return count;
}

bool mirage_outcome_of_memory(const MirageSite *site, const void *left, size_t left_limit,
                              const void *right, size_t right_limit, MemoryOperands *operands) {
    bool strings = site->predicate & MIRAGE_STRINGS;
    bool fold = site->predicate & MIRAGE_FOLD_CASE;
    const void *pointers[] = {left, right};
    size_t limits[] = {left_limit, right_limit};
    for (unsigned side = 0; side < 2; side++) {
        size_t limit = limits[side] < MIRAGE_MAX_OPERAND ? limits[side] : MIRAGE_MAX_OPERAND;
        operands->size[side] =
            mirage_safe_read(operands->bytes[side], pointers[side], limit, strings);
        if (limit && !operands->size[side])
            return false;
    }

    size_t wanted = operands->size[1];
    size_t starts = 1;
    if (site->predicate & MIRAGE_SEARCH) {
        wanted -= strings && operands->bytes[1][wanted - 1] == 0;
        starts = operands->size[0];
    }
    operands->matched = 0;
    for (size_t start = 0; start < starts; start++) {
        size_t count = common(operands, start, wanted, fold);
        if (count > operands->matched)
            operands->matched = count;
    }
    operands->match = operands->matched == wanted;
    return true;
}
