#include "runtime/taint_log.h"

#include "abi/module.h"
#include "runtime/outcome.h"
#include "runtime/peek.h"
#include "runtime/taint_shadow.h"

#include <string.h>

/* A site's records in one run: its first with outcome 0 and with any other, then those that show
 * a new constant, caller or outcome, and SPARSE_BITS' worth of each doubling of its count. The
 * budgets halve with every BUDGET_PERIOD records, so that late sites still find room. */
#define EARLY_BUDGET 64U
#define NOVEL_BUDGET 192U
#define SPARSE_BITS 3U
#define BUDGET_PERIOD (MIRAGE_MAX_COMPARES / 8)

#define TALLY_BITS 16
#define TALLY_PROBES 16U
#define TALLY_STRIDE 12289U
#define SEEN_BITS 17
#define CONTEXT_DEPTH 3U
/* Linux keeps at least this much below the main thread's stack free of other mappings. */
#define MAIN_STACK_REACH (64U << 20)

/* What one site, or its hoisted copy, has done in the run numbered `generation`. */
typedef struct Tally {
    uintptr_t key;
    uint32_t generation;
    uint32_t occurrences;
    uint32_t candidates; /* occurrences that had a label or were asked for */
    uint32_t number;
    /* One more than the index of the record that follows the site's latest occurrence, and the
     * nodes that its operands have to themselves. */
    uint32_t latest;
    MirageLabel spares[2];
    uint8_t early[2], novel;
    bool follow; /* the next occurrence shows how a rare outcome went on */
    bool always;
} Tally;

static struct {
    Tally tallies[1U << TALLY_BITS];
    uint8_t seen[(1U << SEEN_BITS) / 8];
    uint32_t generation;
} *state;

/* A frame of a taint variant, which all keep a frame pointer. */
typedef struct Frame {
    const struct Frame *caller;
    uintptr_t return_address;
} Frame;

#define CALLING_FRAME (((const Frame *)__builtin_frame_address(0))->caller)

extern void *main_stack_top __asm__("__libc_stack_end");

void mirage_log_start(void) {
    state = mirage_scratch(sizeof *state);
}

void mirage_log_begin(void) {
    state->generation++;
    memset(state->seen, 0, sizeof state->seen);
}

static __attribute__((noinline)) Tally *open_tally(Tally *tally, const MirageSite *site,
                                                   uintptr_t key) {
    *tally = (Tally){.key = key,
                     .generation = state->generation,
                     .number = mirage_site_number(site),
                     .always = *mirage_site_control(site) & MIRAGE_LOG_ALWAYS};
    return tally;
}

/* Counts an occurrence. Neighbouring sites get neighbouring tallies, so a run touches few pages. */
static inline Tally *count(const MirageSite *site, bool hoisted) {
    if (!mirage_taint_run.area)
        return NULL;
    uintptr_t key = (uintptr_t)site | hoisted;
    size_t index = key / sizeof *site + ((size_t)hoisted << (TALLY_BITS - 1));
    for (unsigned probe = 0; probe < TALLY_PROBES; probe++, index += TALLY_STRIDE) {
        Tally *tally = &state->tallies[index % (1U << TALLY_BITS)];
        if (tally->generation != state->generation)
            tally = open_tally(tally, site, key);
        if (tally->key == key) {
            tally->occurrences++;
            return tally;
        }
    }
    return NULL;
}

/* Uninstrumented callers leave anything in the frame pointer, so each link is checked. Only the
 * offset of a return address in its page counts, which is the same in every process. */
static uint16_t context_of(const Frame *frame) {
    uintptr_t top = (uintptr_t)main_stack_top;
    bool main_stack = top - (uintptr_t)frame < MAIN_STACK_REACH;
    uint32_t hash = 0;
    Frame link = *frame;
    for (unsigned depth = 1;; depth++) {
        hash = (hash + (uint32_t)(link.return_address % MIRAGE_PAGE)) * 0x9e3779b1U;
        uintptr_t next = (uintptr_t)link.caller;
        if (depth == CONTEXT_DEPTH || next <= (uintptr_t)frame || next % sizeof link ||
            next - (uintptr_t)frame > MAIN_STACK_REACH || next >= top)
            break;
        frame = link.caller;
        if (main_stack)
            link = *frame;
        else if (mirage_peek((uint8_t *)&link, frame, sizeof link, false) < sizeof link)
            break;
    }
    return (uint16_t)(hash >> 16);
}

static bool first_seen(const MirageCompare *compare, uint64_t constant) {
    uint64_t hash = (uint64_t)compare->site << 32 | compare->context << 1 | compare->hoisted;
    hash = (hash * 0x9e3779b97f4a7c15U + compare->outcome) * 0xff51afd7ed558ccdU;
    size_t bit = ((hash ^ hash >> 32) + constant) * 0x9e3779b97f4a7c15U >> (64 - SEEN_BITS);
    bool seen = state->seen[bit / 8] >> bit % 8 & 1;
    state->seen[bit / 8] |= 1U << bit % 8;
    return !seen;
}

/* Decides whether an occurrence gets a record of its own. `constant` stands for what is
 * unlabelled in its operands. */
static bool admit(Tally *tally, const MirageCompare *compare, uint64_t constant) {
    unsigned pressure = mirage_taint_run.area->compare_count / BUDGET_PERIOD % 16;
    uint32_t number = ++tally->candidates;
    bool follows = tally->follow;
    tally->follow = false;
    uint8_t *early = &tally->early[compare->outcome != 0];
    bool novel = tally->novel < NOVEL_BUDGET >> pressure && first_seen(compare, constant);
    if (*early <= (EARLY_BUDGET - 1) >> pressure) {
        ++*early;
        tally->follow = true;
        return true;
    }
    tally->novel += novel;
    unsigned significant = mirage_bit_length(number >> __builtin_ctz(number | 1U << 31));
    return follows || novel || significant + pressure / 2 <= SPARSE_BITS;
}

/* One more than the index of a new record, or 0 if the log is full. */
static uint32_t new_record(void) {
    MirageTaintArea *area = mirage_taint_run.area;
    uint32_t index = __atomic_load_n(&area->compare_count, __ATOMIC_RELAXED);
    if (index >= MIRAGE_MAX_COMPARES)
        return 0;
    return area->compare_count = index + 1;
}

static MirageCompare describe(const Tally *tally, uint32_t outcome, const Frame *frame) {
    return (MirageCompare){.site = tally->number,
                           .outcome = outcome,
                           .occurrence = tally->occurrences - 1,
                           .context = context_of(frame),
                           .hoisted = tally->key & 1};
}

/* An occurrence that is not admitted takes the place of the one before it, if that was not
 * admitted either. So a site's last occurrence is in the log, however the run ends. */
static void keep(Tally *tally, MirageCompare *compare, bool admitted) {
    uint32_t record = admitted ? 0 : tally->latest;
    if (!record) {
        record = new_record();
        tally->spares[0] = tally->spares[1] = 0;
    }
    tally->latest = admitted ? 0 : record;
    if (!record)
        return;
    for (unsigned side = 0; side < 2; side++) {
        Labelled operand = {compare->label[side], compare->value[side]};
        if (mirage_is_span(operand.label))
            compare->label[side] = tally->spares[side] =
                mirage_label_publish(operand, tally->spares[side]);
    }
    mirage_taint_run.area->compares[record - 1] = *compare;
}

static __attribute__((noinline)) void log_values(Tally *tally, Labelled left, Labelled right,
                                                 const MirageSite *site, const Frame *frame) {
    left.label = mirage_label_checked(left.label, left.value);
    right.label = mirage_label_checked(right.label, right.value);
    if (!left.label && !right.label && !tally->always)
        return;
    MirageCompare compare = describe(tally, mirage_outcome(site, left.value, right.value), frame);
    compare.value[0] = left.value;
    compare.value[1] = right.value;
    compare.label[0] = left.label;
    compare.label[1] = right.label;
    uint64_t constant = !right.label ? right.value : !left.label ? left.value : 0;
    keep(tally, &compare, admit(tally, &compare, constant));
}

MIRAGE_EXPORT void __mirage_taint_site(const MirageSite *site, MirageLabel left_label,
                                       uint64_t left, MirageLabel right_label, uint64_t right) {
    Tally *tally = count(site, false);
    if (tally && (left_label | right_label | tally->always))
        log_values(tally, (Labelled){left_label, left}, (Labelled){right_label, right}, site,
                   CALLING_FRAME);
}

MIRAGE_EXPORT void __mirage_taint_hoisted_site(const MirageSite *site, MirageLabel left_label,
                                               uint64_t left, MirageLabel right_label,
                                               uint64_t right) {
    Tally *tally = mirage_slice_survived(site) ? count(site, true) : NULL;
    if (tally && (left_label | right_label | tally->always))
        log_values(tally, (Labelled){left_label, left}, (Labelled){right_label, right}, site,
                   CALLING_FRAME);
}

/* Puts one operand of a memory site into the arena. */
static bool log_bytes(MirageCompare *compare, unsigned side, const uint8_t *address,
                      const MirageOperands *operands) {
    size_t size = operands->size[side];
    uint32_t offset;
    if (!mirage_arena_take(size * (sizeof(MirageLabel) + 1), MIRAGE_TAINT_ARENA, &offset))
        return false;
    uint8_t *labels = mirage_taint_run.area->arena + offset;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = operands->bytes[side][i];
        Labelled loaded = {mirage_shadow_load(address + i, 1, byte, compare->site), byte};
        MirageLabel label = mirage_label_publish(loaded, 0);
        memcpy(labels + i * sizeof label, &label, sizeof label);
    }
    memcpy(labels + size * sizeof(MirageLabel), operands->bytes[side], size);
    compare->value[side] = offset;
    compare->label[side] = (MirageLabel)size;
    return true;
}

static uint64_t hash_bytes(const uint8_t *bytes, size_t size) {
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash + bytes[i]) * 0x100000001b3U;
    return hash;
}

/* An operand of a memory site, before it is read. */
typedef struct Extent {
    const void *address;
    size_t limit;
} Extent;

static bool may_be_labelled(Extent extent) {
    return mirage_shadow_any(extent.address,
                             extent.limit < MIRAGE_MAX_OPERAND ? extent.limit : MIRAGE_MAX_OPERAND);
}

static void log_memory(Tally *tally, const MirageSite *site, Extent left, Extent right,
                       const Frame *frame) {
    MirageOperands operands;
    if (!tally || !(tally->always || may_be_labelled(left) || may_be_labelled(right)) ||
        !mirage_operands(site, left.address, left.limit, right.address, right.limit, &operands))
        return;
    bool right_labelled = mirage_shadow_any(right.address, operands.size[1]);
    if (!tally->always && !right_labelled && !mirage_shadow_any(left.address, operands.size[0]))
        return;
    MirageCompare compare = describe(tally, operands.match, frame);
    unsigned fixed = right_labelled ? 0 : 1;
    if (admit(tally, &compare, hash_bytes(operands.bytes[fixed], operands.size[fixed])) &&
        log_bytes(&compare, 0, left.address, &operands) &&
        log_bytes(&compare, 1, right.address, &operands))
        keep(tally, &compare, true);
}

MIRAGE_EXPORT void __mirage_taint_memory_site(const MirageSite *site, const void *left,
                                              size_t left_limit, const void *right,
                                              size_t right_limit) {
    log_memory(count(site, false), site, (Extent){left, left_limit}, (Extent){right, right_limit},
               CALLING_FRAME);
}

MIRAGE_EXPORT void __mirage_taint_hoisted_memory_site(const MirageSite *site, const void *left,
                                                      size_t left_limit, const void *right,
                                                      size_t right_limit) {
    if (mirage_slice_survived(site))
        log_memory(count(site, true), site, (Extent){left, left_limit},
                   (Extent){right, right_limit}, CALLING_FRAME);
}
