#include "runtime/taint/log.h"

#include "abi/module.h"
#include "runtime/phantom/outcome.h"
#include "runtime/phantom/safe_read.h"
#include "runtime/taint/shadow.h"

#include <string.h>

/* A site's records in one run: its first with outcome 0 and with any other, then those that show
 * a new constant, caller or outcome, and SPARSE_BITS' worth of each doubling of its count. The
 * budgets halve with every BUDGET_PERIOD records, so that late sites still find room. */
#define EARLY_BUDGET 64U
#define NOVEL_BUDGET 192U
#define SPARSE_BITS 3U
#define BUDGET_PERIOD (MIRAGE_MAX_COMPARES / 8)

/* A hoisted copy is then switched off. The phantom scores far fewer of its occurrences. */
#define MAX_HOISTED 1024U

#define TALLY_BITS 16
#define TALLY_PROBES 16U
#define TALLY_STRIDE 12289U
#define SEEN_BITS 17
#define CONTEXT_DEPTH 3U
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U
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
typedef struct LoggedFrame {
    const struct LoggedFrame *caller;
    uintptr_t return_address;
} LoggedFrame;

#define CALLING_FRAME (((const LoggedFrame *)__builtin_frame_address(0))->caller)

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
            if (++tally->occurrences == MAX_HOISTED && hoisted)
                *mirage_site_control(site) &= ~MIRAGE_LOG_HOISTED;
            return tally;
        }
    }
    return NULL;
}

static __attribute__((noinline)) LoggedFrame peek_frame(const LoggedFrame *frame) {
    LoggedFrame copy = {0};
    mirage_peek((uint8_t *)&copy, frame, sizeof copy, false);
    return copy;
}

/* Uninstrumented callers leave anything in the frame pointer, so each link is checked. Only the
 * offset of a return address in its page counts, which is the same in every process. */
static inline uint16_t context_of(const LoggedFrame *frame) {
    uintptr_t top = (uintptr_t)main_stack_top;
    bool main_stack = top - (uintptr_t)frame < MAIN_STACK_REACH;
    uintptr_t reach = main_stack ? top - (uintptr_t)frame : MAIN_STACK_REACH;
    const LoggedFrame *next = frame->caller;
    uint64_t calls = frame->return_address % MIRAGE_PAGE;
    for (unsigned depth = 1; depth < CONTEXT_DEPTH; depth++) {
        if ((uintptr_t)next - (uintptr_t)frame >= reach || (uintptr_t)next % sizeof *next)
            break;
        LoggedFrame link =
            main_stack ? (LoggedFrame){next->caller, next->return_address} : peek_frame(next);
        calls = calls * MIRAGE_PAGE + link.return_address % MIRAGE_PAGE;
        next = link.caller;
    }
    return (uint16_t)(calls * GOLDEN_RATIO >> 48);
}

/* One evaluation of a site, apart from its operands. */
typedef struct Event {
    Tally *tally;
    uint32_t outcome;
    uint16_t context;
} Event;

static inline bool first_seen(Event event, uint64_t constant) {
    uint64_t site = (uint64_t)event.tally->number << 1 | event.tally->key % 2;
    uint64_t hash = (site << 40 ^ (uint64_t)event.context << 24 ^ event.outcome) * GOLDEN_RATIO;
    size_t bit = ((hash ^ hash >> 32) + constant) * GOLDEN_RATIO >> (64 - SEEN_BITS);
    bool seen = state->seen[bit / 8] >> bit % 8 & 1;
    state->seen[bit / 8] |= 1U << bit % 8;
    return !seen;
}

/* Decides whether an occurrence gets a record of its own. `constant` stands for what is
 * unlabelled in its operands. */
static inline bool admit(Event event, uint64_t constant) {
    Tally *tally = event.tally;
    unsigned pressure = mirage_taint_run.area->compare_count / BUDGET_PERIOD % 16;
    uint32_t number = ++tally->candidates;
    bool follows = tally->follow;
    uint8_t *early = &tally->early[event.outcome != 0];
    bool novel = tally->novel < NOVEL_BUDGET >> pressure && first_seen(event, constant);
    tally->follow = *early <= (EARLY_BUDGET - 1) >> pressure;
    if (tally->follow) {
        ++*early;
        return true;
    }
    tally->novel += novel;
    unsigned significant = mirage_bit_length(number >> __builtin_ctz(number | 1U << 31));
    return follows || novel || significant + pressure / 2 <= SPARSE_BITS;
}

/* The record for an event, whose operands are left to the caller. NULL if the log is full.
 *
 * An occurrence that is not admitted takes the place of the one before it, if that was not
 * admitted either. So a site's last occurrence is in the log, however the run ends. */
static inline MirageCompare *record(Event event, bool admitted) {
    MirageTaintArea *area = mirage_taint_run.area;
    Tally *tally = event.tally;
    uint32_t index = tally->latest - 1;
    if (admitted || index >= MIRAGE_MAX_COMPARES) {
        index = __atomic_load_n(&area->compare_count, __ATOMIC_RELAXED);
        if (index >= MIRAGE_MAX_COMPARES)
            return NULL;
        area->compare_count = index + 1;
        tally->spares[0] = tally->spares[1] = 0;
    }
    tally->latest = admitted ? 0 : index + 1;
    MirageCompare *compare = &area->compares[index];
    compare->site = tally->number;
    compare->outcome = event.outcome;
    compare->occurrence = tally->occurrences - 1;
    compare->context = event.context;
    compare->hoisted = tally->key % 2;
    return compare;
}

static inline void set_operand(MirageCompare *compare, unsigned side, LabelledValue operand,
                               Tally *tally) {
    if (mirage_is_span(operand.label))
        operand.label = tally->spares[side] = mirage_label_publish(operand, tally->spares[side]);
    compare->value[side] = operand.value;
    compare->label[side] = operand.label;
}

static __attribute__((noinline)) void log_values(Tally *tally, LabelledValue left,
                                                 LabelledValue right, const MirageSite *site,
                                                 const LoggedFrame *frame) {
    left.label = mirage_label_checked(left.label, left.value);
    right.label = mirage_label_checked(right.label, right.value);
    if (!left.label && !right.label && !tally->always)
        return;
    Event event = {tally, mirage_outcome(site, left.value, right.value), context_of(frame)};
    uint64_t constant = !right.label ? right.value : !left.label ? left.value : 0;
    MirageCompare *compare = record(event, admit(event, constant));
    if (!compare)
        return;
    set_operand(compare, 0, left, tally);
    set_operand(compare, 1, right, tally);
}

MIRAGE_EXPORT void __mirage_taint_site(const MirageSite *site, MirageLabel left_label,
                                       uint64_t left, MirageLabel right_label, uint64_t right) {
    Tally *tally = count(site, false);
    if (tally && (left_label | right_label | tally->always))
        log_values(tally, (LabelledValue){left_label, left}, (LabelledValue){right_label, right},
                   site, CALLING_FRAME);
}

MIRAGE_EXPORT void __mirage_taint_hoisted_site(const MirageSite *site, MirageLabel left_label,
                                               uint64_t left, MirageLabel right_label,
                                               uint64_t right) {
    Tally *tally = mirage_slice_survived(site) ? count(site, true) : NULL;
    if (tally && (left_label | right_label | tally->always))
        log_values(tally, (LabelledValue){left_label, left}, (LabelledValue){right_label, right},
                   site, CALLING_FRAME);
}

static size_t arena_bytes(size_t operand_size) {
    return (operand_size * (sizeof(MirageLabel) + 1) + 3) / 4 * 4;
}

/* Puts one operand of a memory site into the arena at `offset`. */
static void set_bytes(MirageCompare *compare, unsigned side, const uint8_t *address,
                      const MirageOperands *operands, size_t offset) {
    size_t size = operands->size[side];
    uint8_t *labels = mirage_taint_run.area->arena + offset;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = operands->bytes[side][i];
        LabelledValue loaded = {mirage_shadow_load(address + i, 1, byte, compare->site), byte};
        MirageLabel label = mirage_label_publish(loaded, 0);
        memcpy(labels + i * sizeof label, &label, sizeof label);
        labels[size * sizeof label + i] = byte;
    }
    compare->value[side] = offset;
    compare->label[side] = (MirageLabel)size;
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
                       const LoggedFrame *frame) {
    MirageOperands operands;
    if (!tally || !(tally->always || may_be_labelled(left) || may_be_labelled(right)) ||
        !mirage_operands(site, left.address, left.limit, right.address, right.limit, &operands))
        return;
    bool right_labelled = mirage_shadow_any(right.address, operands.size[1]);
    if (!tally->always && !right_labelled && !mirage_shadow_any(left.address, operands.size[0]))
        return;
    Event event = {tally, operands.match, context_of(frame)};
    unsigned fixed = right_labelled ? 0 : 1;
    size_t left_bytes = arena_bytes(operands.size[0]);
    uint32_t offset;
    if (!admit(event, hash_bytes(operands.bytes[fixed], operands.size[fixed])) ||
        !mirage_arena_take(left_bytes + arena_bytes(operands.size[1]), MIRAGE_TAINT_ARENA, &offset))
        return;
    MirageCompare *compare = record(event, true);
    if (!compare)
        return;
    set_bytes(compare, 0, left.address, &operands, offset);
    set_bytes(compare, 1, right.address, &operands, offset + left_bytes);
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
