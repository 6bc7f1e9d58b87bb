/* Each hook runs after its instruction, so the memory that it is told of can be read. */
#include "runtime/hazards/hazards.h"

#include "runtime/base/reserve.h"
#include "runtime/hazards/objects.h"
#include "runtime/hazards/records.h"
#include "runtime/libc/linked.h"
#include "runtime/taint/shadow.h"

#include <stdlib.h>
#include <string.h>

#define SETTING_BITS 14
#define MAX_DEPTH 4096U
/* A cycle of more functions than this is not seen to be a recursion. */
#define LONGEST_CYCLE 32U
/* An occurrence whose operands have labels beats all without. */
#define LABELLED_SCORE (INT64_C(1) << 60)
/* The label of a pointer that is farther than this from the address is taken to be stale. */
#define POINTER_REACH (UINT64_C(1) << 24)

/* Every function of the taint variant keeps a frame pointer. */
#define CALLING_FRAME (((const FrameRecord *)__builtin_frame_address(0))->caller)

/* When a word of memory ceased to be null. */
typedef struct PointerSetting {
    const void *address;
    uint32_t generation, compares, position;
} PointerSetting;

typedef struct ActiveCall {
    const MirageHazardSite *site;
    const FrameRecord *frame;
    uint32_t position;
} ActiveCall;

static struct {
    PointerSetting settings[1U << SETTING_BITS];
    ActiveCall calls[MAX_DEPTH];
    uint32_t generation, depth;
} *history;

void mirage_hazards_start(void) {
    history = mirage_reserve(sizeof *history);
    mirage_objects_start();
    mirage_hazard_records_start();
}

void mirage_hazards_begin(const uint8_t *argument) {
    history->generation++;
    history->depth = 0;
    mirage_objects_begin();
    mirage_hazard_records_begin();
    if (argument)
        mirage_objects_add((KnownObject){.start = (uintptr_t)argument,
                                         .size = {MIRAGE_LABEL_LENGTH, mirage_taint_run.size}});
}

/* The byte at `address` as a part of the input, if it is a copy of one. */
static MirageInputPart part_at(uintptr_t address) {
    MirageLabel label = mirage_shadow_label_at(address);
    return mirage_label_is_input(label) ? (MirageInputPart){label - 1, label}
                                        : (MirageInputPart){0};
}

/* The object's last byte may be a terminator that the program has added. */
static MirageInputPart rest_of(const KnownObject *object, uintptr_t address) {
    MirageInputPart rest = part_at(address);
    uintptr_t last = object->start + object->size.value - 1;
    for (uintptr_t at = last; rest.end && at >= address && at + 1 >= last; at--)
        if (part_at(at).end == rest.end + (at - address))
            return (MirageInputPart){rest.start, part_at(at).end};
    return (MirageInputPart){0};
}

/* Notes how the accesses of one site move on through their object, and the input with them. */
static void follow_progress(HazardState *state, uintptr_t object, int64_t end, uint32_t position) {
    bool goes_on = object == state->object && end >= state->latest;
    if (!goes_on) {
        state->consumed = (MirageInputPart){0};
        state->pace = state->gain = 0;
    } else if (end > state->latest) {
        state->pace = (uint32_t)(end - state->latest);
    }
    if (goes_on && end > state->anchor && state->position && position > state->position) {
        state->consumed = (MirageInputPart){state->position, position};
        state->gain = (uint32_t)(end - state->anchor);
    }
    if (!goes_on || position != state->position)
        state->anchor = end;
    state->object = object;
    state->latest = end;
    state->position = position;
}

/* Takes a label's own value, as the variant does not pass that of the pointer. */
static LabelledValue pointer_near(MirageLabel label, uintptr_t address) {
    LabelledValue pointer = {label, address};
    if (!mirage_label_is_span(label) &&
        (!mirage_label_value(label, &pointer.value) ||
         address - pointer.value + POINTER_REACH > 2 * POINTER_REACH))
        pointer.label = 0;
    return pointer;
}

/* The input that was consumed for a copy is the copy's own. Its middle is the safest to repeat. */
static void repeat_within(MirageHazard *record, uintptr_t address, size_t size) {
    MirageInputPart middle = size ? part_at(address + size / 2) : (MirageInputPart){0};
    if (middle.end) {
        record->consumed = middle;
        record->gain = 1;
    }
}

static __attribute__((noinline)) void log_access(HazardState *state, uintptr_t base,
                                                 uintptr_t address, LabelledValue pointer,
                                                 LabelledValue amount) {
    const MirageHazardSite *site = state->site;
    KnownObject object = {.start = base, .size = {0, site->object_size}};
    const KnownObject *found =
        site->object_size ? &object : mirage_objects_find(base, &state->hint);
    if (!found)
        found = mirage_objects_find(address, &state->hint);
    amount.label = mirage_label_checked(amount.label, amount.value);
    bool labelled = pointer.label | amount.label;
    if (!found && !labelled)
        return;
    object = found ? *found : object;
    bool by_length = site->kind == MIRAGE_HAZARD_LENGTH;
    int64_t start = (int64_t)(address - object.start);
    int64_t end = start + (int64_t)(by_length ? (uint32_t)amount.value : site->width);
    uint32_t position = mirage_hazard_position(mirage_shadow_label_at(address));
    follow_progress(state, object.start, end, position ? position : mirage_taint_run.position);
    int64_t score = (labelled ? LABELLED_SCORE : 0) + end - (int64_t)object.size.value;
    MirageHazard *record =
        mirage_hazard_record(state, score, labelled || (!site->writes && object.size.label));
    if (!record)
        return;
    mirage_hazard_set_operand(record, MIRAGE_HAZARD_POINTER, pointer);
    mirage_hazard_set_operand(record, MIRAGE_HAZARD_AMOUNT, amount);
    mirage_hazard_set_operand(record, MIRAGE_HAZARD_SIZE, object.size);
    record->start = start;
    record->end = end;
    record->pace = record->compares ? state->pace : 0; /* else the input has had no say yet */
    record->consumed = state->consumed;
    record->gain = state->gain;
    if (by_length && !record->gain && site->writes)
        repeat_within(record, address, (size_t)(end - start));
    if (found && !site->writes)
        record->rest = rest_of(&object, address);
}

MIRAGE_EXPORT void __mirage_taint_access(const MirageHazardSite *site, uintptr_t base,
                                         uintptr_t address, MirageLabel pointer_label,
                                         MirageLabel amount_label, uint64_t amount) {
    HazardState *state = mirage_taint_run.hazards ? mirage_hazard_state(site, CALLING_FRAME) : NULL;
    if (state)
        log_access(state, base, address, pointer_near(pointer_label, address),
                   (LabelledValue){amount_label, amount});
}

/* Labels tell how long `source` is, since it may be any argument of `sprintf`. */
MIRAGE_EXPORT void __mirage_taint_string(const MirageHazardSite *site, const char *string,
                                         uintptr_t source) {
    HazardState *state = mirage_taint_run.hazards ? mirage_hazard_state(site, CALLING_FRAME) : NULL;
    const KnownObject *object = state ? mirage_objects_find((uintptr_t)string, &state->hint) : NULL;
    if (!object)
        return;
    int64_t start = (int64_t)((uintptr_t)string - object->start);
    size_t length = strnlen(string, object->size.value - (size_t)start), copied = 0;
    while (copied < length && part_at(source + copied).end)
        copied++;
    if (source == (uintptr_t)string && length && part_at(source + length - 1).end)
        copied = length;
    int64_t end = start + (int64_t)length + 1;
    follow_progress(state, object->start, end, mirage_taint_run.position);
    MirageHazard *record = mirage_hazard_record(
        state, (copied ? LABELLED_SCORE : 0) + end - (int64_t)object->size.value, copied);
    if (!record)
        return;
    mirage_hazard_set_operand(record, MIRAGE_HAZARD_SIZE, object->size);
    record->start = start;
    record->end = end;
    record->consumed = state->consumed;
    record->gain = state->gain;
    repeat_within(record, source, copied);
}

MIRAGE_EXPORT void __mirage_taint_global(uintptr_t start, size_t size) {
    if (mirage_taint_run.hazards)
        mirage_objects_add((KnownObject){.start = start, .size = {0, size}});
}

MIRAGE_EXPORT void __mirage_taint_duplicate(const char *string) {
    if (mirage_taint_run.hazards && string)
        __mirage_taint_global((uintptr_t)string, strlen(string) + 1);
}

MIRAGE_EXPORT void __mirage_taint_local(uintptr_t start, size_t size) {
    if (!mirage_taint_run.hazards)
        return;
    const FrameRecord *frame = CALLING_FRAME;
    mirage_objects_add((KnownObject){start, {0, size}, frame, frame->return_address});
}

static void log_value(const MirageHazardSite *site, const FrameRecord *frame, unsigned operand,
                      LabelledValue value, int64_t score) {
    HazardState *state = value.label ? mirage_hazard_state(site, frame) : NULL;
    MirageHazard *record = state ? mirage_hazard_record(state, score, true) : NULL;
    if (record)
        mirage_hazard_set_operand(record, operand, value);
}

static void log_allocation(const MirageHazardSite *site, const FrameRecord *frame, uintptr_t block,
                           LabelledValue size) {
    size.label = mirage_label_checked(size.label, size.value);
    mirage_objects_add((KnownObject){.start = block, .size = size});
    log_value(site, frame, MIRAGE_HAZARD_SIZE, size, (int64_t)size.value);
}

MIRAGE_EXPORT void __mirage_taint_allocation(const MirageHazardSite *site, uintptr_t block,
                                             MirageLabel label, size_t size) {
    if (mirage_taint_run.hazards && block)
        log_allocation(site, CALLING_FRAME, block, (LabelledValue){label, size});
}

/* Follows a call through a pointer. */
MIRAGE_EXPORT void __mirage_taint_maybe_allocation(const MirageHazardSite *site, uintptr_t callee,
                                                   uintptr_t block, MirageLabel label,
                                                   size_t size) {
    if (mirage_taint_run.hazards && block &&
        (callee == (uintptr_t)mirage_linked.malloc || callee == (uintptr_t)mirage_linked.realloc))
        log_allocation(site, CALLING_FRAME, block, (LabelledValue){label, size});
}

MIRAGE_EXPORT void __mirage_taint_divisor(const MirageHazardSite *site, MirageLabel label,
                                          uint64_t divisor) {
    if (mirage_taint_run.hazards)
        log_value(site, CALLING_FRAME, MIRAGE_HAZARD_AMOUNT,
                  (LabelledValue){mirage_label_checked(label, divisor), divisor},
                  -(int64_t)(divisor & INT64_MAX));
}

static PointerSetting *setting_of(const void *address) {
    return &history->settings[(uintptr_t)address / sizeof address % (1U << SETTING_BITS)];
}

/* A word that no store has been seen to fill is taken to have been null, as fresh memory is. */
void mirage_hazards_note_store(const void *address) {
    PointerSetting *setting = setting_of(address);
    uintptr_t value;
    memcpy(&value, address, sizeof value);
    if (!value && setting->address == address)
        setting->address = NULL;
    else if (value && (setting->address != address || setting->generation != history->generation))
        *setting =
            (PointerSetting){address, history->generation, mirage_taint_run.area->compare_count,
                             mirage_taint_run.position};
}

/* `slot` is where the pointer was loaded from, or NULL if a call returned it. */
MIRAGE_EXPORT void __mirage_taint_pointer(const MirageHazardSite *site, const void *slot,
                                          uintptr_t pointer, MirageLabel label) {
    const TaintRun *run = &mirage_taint_run;
    if (!run->hazards)
        return;
    /* A search returns a pointer to what it has found. */
    uint32_t found = part_at(pointer).end;
    PointerSetting set = {NULL, history->generation, run->area->compare_count,
                          found ? found : run->position};
    if (slot)
        set = *setting_of(slot);
    if (set.address != slot || set.generation != history->generation)
        set = (PointerSetting){0};
    label = mirage_label_checked(label, pointer);
    HazardState *state = set.position || label ? mirage_hazard_state(site, NULL) : NULL;
    MirageHazard *record = state ? mirage_hazard_record(state, set.compares, true) : NULL;
    if (!record)
        return;
    mirage_hazard_set_operand(record, MIRAGE_HAZARD_POINTER, (LabelledValue){label, pointer});
    if (!set.position)
        return;
    record->compares = label ? record->compares : set.compares;
    record->consumed = (MirageInputPart){
        set.position - 1, run->position > set.position ? run->position : set.position};
}

/* On entry to a function that may be called again before it returns. */
MIRAGE_EXPORT void __mirage_taint_call(const MirageHazardSite *site) {
    if (!mirage_taint_run.hazards)
        return;
    ActiveCall call = {site, CALLING_FRAME, mirage_taint_run.position};
    uint32_t depth = __atomic_load_n(&history->depth, __ATOMIC_RELAXED);
    while (depth && (uintptr_t)history->calls[depth - 1].frame <= (uintptr_t)call.frame)
        depth--;
    if (depth == MAX_DEPTH)
        return;
    history->calls[depth] = call;
    history->depth = depth + 1;
    uint32_t cycle = 1;
    while (cycle <= depth && cycle <= LONGEST_CYCLE && history->calls[depth - cycle].site != site)
        cycle++;
    if (cycle > depth || cycle > LONGEST_CYCLE)
        return;
    /* A walk over a tree may meet its parts in either order. */
    uint32_t outer = history->calls[depth - cycle].position, inner = call.position;
    HazardState *state = outer != inner ? mirage_hazard_state(site, call.frame) : NULL;
    MirageHazard *record = state ? mirage_hazard_record(state, depth, true) : NULL;
    if (!record)
        return;
    record->end = depth;
    record->consumed =
        outer < inner ? (MirageInputPart){outer, inner} : (MirageInputPart){inner, outer};
    record->gain = cycle;
}
