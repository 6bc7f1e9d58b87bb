#include "runtime/hazards/records.h"

#include "abi/module.h"
#include "runtime/base/reserve.h"

#include <string.h>

#define STATE_BITS 14
#define PROBES 8U
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

static struct {
    HazardState states[1U << STATE_BITS];
    uint32_t generation;
    uint64_t chance;
} *hazards;

void mirage_hazard_records_start(void) {
    hazards = mirage_reserve(sizeof *hazards);
}

void mirage_hazard_records_begin(void) {
    hazards->generation++;
    hazards->chance = mirage_taint_run.hazards;
}

/* Only the offset of a return address in its page is the same in every process. */
static uint64_t key_of(const MirageHazardSite *site, uintptr_t caller) {
    return (uint64_t)site->key << 32 | caller % MIRAGE_PAGE;
}

HazardState *mirage_hazard_state(const MirageHazardSite *site, const FrameRecord *frame) {
    uintptr_t caller = frame ? frame->return_address : 0;
    size_t index = key_of(site, caller) * GOLDEN_RATIO >> (64 - STATE_BITS);
    for (unsigned probe = 0; probe < PROBES; probe++) {
        HazardState *state = &hazards->states[(index + probe) % (1U << STATE_BITS)];
        if (state->generation != hazards->generation)
            *state = (HazardState){site, caller, .generation = hazards->generation};
        if (state->site == site && state->caller == caller)
            return state;
    }
    return NULL;
}

static uint32_t copy_name(const MirageHazardSite *site, uint32_t distance) {
    const char *name = (const char *)site + distance;
    uint32_t offset;
    if (mirage_taint_run.hazards != MIRAGE_HAZARDS_NAMED ||
        !mirage_taint_run_take_arena(strlen(name) + 1, MIRAGE_TAINT_ARENA, &offset))
        return UINT32_MAX;
    memcpy(mirage_taint_run.area->arena + offset, name, strlen(name) + 1);
    return offset;
}

static bool is_drawn(HazardState *state) {
    hazards->chance = (hazards->chance + 1) * GOLDEN_RATIO;
    return (hazards->chance >> 32) * ++state->offers >> 32 == 0;
}

MirageHazard *mirage_hazard_record(HazardState *state, int64_t score, bool stands_alone) {
    MirageTaintArea *area = mirage_taint_run.area;
    const MirageHazardSite *site = state->site;
    bool sampled = stands_alone && mirage_taint_run.hazards >= MIRAGE_HAZARDS_SAMPLED;
    if (sampled ? !is_drawn(state) : state->record && score <= state->score)
        return NULL;
    uint32_t index = (state->record ? state->record : area->hazard_count + 1) - 1;
    if (index >= MIRAGE_MAX_HAZARDS)
        return NULL;
    MirageHazard *record = &area->hazards[index];
    *record = (MirageHazard){.key = key_of(site, state->caller),
                             .compares = area->compare_count,
                             .stride = site->stride,
                             .line = site->line,
                             .file = state->record ? record->file : copy_name(site, site->file),
                             .function =
                                 state->record ? record->function : copy_name(site, site->function),
                             .kind = site->kind,
                             .writes = site->writes,
                             .amount_bits = site->amount_bits};
    area->hazard_count += !state->record;
    state->record = index + 1;
    state->score = sampled ? INT64_MAX : score;
    return record;
}

void mirage_hazard_set_operand(MirageHazard *record, unsigned operand, LabelledValue value) {
    record->value[operand] = value.value;
    record->label[operand] = mirage_label_publish(value, 0);
}
