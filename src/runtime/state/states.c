#include "runtime/state/states.h"

#include "runtime/base/system.h"

#define MAX_PROBES 16U
/* One input that repeats a step should not fill the table alone. */
#define MAX_NEW_STATES 64U
/* Up to these, a rough value and a distance are exact. */
#define EXACT_ROUGH_VALUES 32
#define EXACT_GAPS 4096
/* That of a condition which the run has not evaluated: more than any other. */
#define UNKNOWN_GAP (2 * EXACT_GAPS)

MirageStateArea *mirage_states;
/* NOLINTNEXTLINE(bugprone-reserved-identifier): compiled code reads it */
MIRAGE_EXPORT const uint8_t *__mirage_phantom_watched;

void mirage_states_start(MirageStateArea *area) {
    mirage_states = area;
    __mirage_phantom_watched = area->watched;
}

static uint32_t member_count(void) {
    uint32_t count = mirage_states->view.member_count;
    return count < MIRAGE_MAX_MEMBERS ? count : MIRAGE_MAX_MEMBERS;
}

static void fill_values(int64_t value) {
    for (uint32_t i = 0; i < MIRAGE_MAX_MEMBERS; i++)
        mirage_states->run.values[i] = value;
}

void mirage_states_begin(const VariantRun *begun) {
    MirageStateRun *run = &mirage_states->run;
    run->kind = mirage_states->view.kind;
    if (run->kind == MIRAGE_VIEW_NONE)
        return;
    run->generation++;
    run->number = begun->number;
    run->size = (uint32_t)(begun->input.size + begun->option_bytes);
    run->has_changed = run->kind != MIRAGE_VIEW_CONDITIONS; /* the start is a state too */
    run->written = run->new_states = run->context = run->has_had_context = 0;
    run->steps = run->previous = 0;
    run->stack = (uintptr_t)__builtin_frame_address(0);
    fill_values(run->kind == MIRAGE_VIEW_CONDITIONS ? UNKNOWN_GAP : 0);
}

static MirageState *find_known(uint64_t key) {
    MirageState *table = mirage_states->known[mirage_states->run.kind % MIRAGE_VIEW_KINDS];
    for (uint64_t probe = 0; probe < MAX_PROBES; probe++) {
        MirageState *known = &table[((key >> 32) + probe) % MIRAGE_KNOWN_STATES];
        if (known->key == key || !known->key)
            return known;
    }
    return NULL;
}

static void note(MirageState state, uint32_t gap, bool is_maximum) {
    MirageStateArea *area = mirage_states;
    MirageStateRun *run = &area->run;
    state.key = mirage_mix(state.key, is_maximum) | 1;
    if (area->wanted.key) {
        area->has_wanted |= state.key == area->wanted.key && state.cost <= area->wanted.cost;
        return;
    }
    MirageState *known = find_known(state.key);
    if (!known || (known->key ? state.cost >= known->cost : run->new_states >= MAX_NEW_STATES))
        return;
    uint32_t index = area->note_count;
    const MirageStateNote *last = &area->notes[(index - 1) % MIRAGE_MAX_STATE_NOTES];
    if (index && last->state.key == state.key && last->run == run->number)
        index--;
    if (index >= MIRAGE_MAX_STATE_NOTES)
        return;
    run->new_states += !known->key;
    *known = state;
    MirageStateNote *added = &area->notes[index];
    added->state = state;
    added->gap = gap;
    added->run = (uint16_t)run->number;
    added->is_maximum = is_maximum;
    for (uint32_t i = 0; i < MIRAGE_MAX_MEMBERS; i++)
        added->marks[i] = (uint16_t)mirage_mix(0, (uint64_t)run->values[i]);
    area->note_count = index + 1;
}

static MirageState state_now(uint64_t key) {
    const MirageStateRun *run = &mirage_states->run;
    return (MirageState){key, run->steps << MIRAGE_COST_SIZE_BITS | run->size};
}

void mirage_states_reach(uint64_t key) {
    mirage_states->run.steps++;
    note(state_now(key), 0, false);
}

void mirage_states_maximise(uint64_t key, uint64_t value) {
    note((MirageState){key, ~value}, 0, true);
}

int64_t *mirage_states_remembered(uint64_t key) {
    MirageStateRun *run = &mirage_states->run;
    uint64_t hash = mirage_mix(0, key);
    __typeof__(run->remembered[0]) *slot = &run->remembered[hash % MIRAGE_REMEMBERED_VALUES];
    if (slot->key != hash + run->generation) {
        slot->key = hash + run->generation;
        slot->value = 0;
    }
    return &slot->value;
}

/* Ends a group of writes, between which the members' values made no state. */
static void settle(void) {
    MirageStateRun *run = &mirage_states->run;
    run->written = 0;
    if (!run->has_changed)
        return;
    run->has_changed = false;
    uint64_t hash = 0, gap = 0;
    for (uint32_t i = 0, count = member_count(); i < count; i++) {
        uint64_t value = (uint64_t)run->values[i];
        hash = mirage_mix(hash + 1, value);
        gap += run->values[i] < 0 ? -value : value;
    }
    gap = run->kind == MIRAGE_VIEW_CONDITIONS ? gap : 0;
    uint64_t key = mirage_states->view.transitions ? mirage_mix(run->previous + 1, hash) : hash;
    run->previous = hash;
    if (gap <= mirage_states->view.most_gap || mirage_states->wanted.key)
        note(state_now(key), (uint32_t)gap, false);
}

void mirage_states_end(void) {
    if (mirage_states->run.kind != MIRAGE_VIEW_NONE)
        settle();
    mirage_states->run.kind = MIRAGE_VIEW_NONE;
}

/* Beyond `exact`, only the number of bits counts. */
static int64_t roughen(int64_t value, int64_t exact) {
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (size <= (uint64_t)exact)
        return value;
    int64_t rough = exact + 64 - __builtin_clzll(size);
    return value < 0 ? -rough : rough;
}

void mirage_states_condition(uint32_t member, int64_t gap) {
    MirageStateRun *run = &mirage_states->run;
    if (member >= MIRAGE_MAX_MEMBERS)
        return;
    if (run->written >> member & 1) {
        settle();
        fill_values(UNKNOWN_GAP);
    }
    run->written |= 1U << member;
    run->has_changed = true;
    run->values[member] = roughen(gap, EXACT_GAPS);
}

static void survey(uint32_t variable, int64_t value) {
    MirageStateArea *area = mirage_states;
    uint32_t index = area->use_of[variable] % MIRAGE_MAX_SURVEYED;
    if (index >= area->use_count || area->uses[index].variable != variable) {
        if ((index = area->use_count) >= MIRAGE_MAX_SURVEYED)
            return;
        area->use_count = index + 1;
        area->use_of[variable] = (uint16_t)index;
        area->uses[index] = (MirageVariableUse){.variable = variable};
    }
    MirageVariableUse *use = &area->uses[index];
    if (use->generation == area->run.generation) {
        use->rises += value > use->last;
        use->falls += value < use->last;
    }
    use->generation = area->run.generation;
    use->last = value;
    use->values |= UINT64_C(1) << (mirage_mix(0, (uint64_t)value) >> 58);
}

/* An array's value is the sum of these, so it does not depend on the order of the writes. */
static uint64_t share_of_element(uint64_t element, int64_t value) {
    return value ? mirage_mix(mirage_mix(0, element), (uint64_t)value) : 0;
}

static void write_member(uint32_t index, uint64_t element, int64_t value) {
    MirageStateRun *run = &mirage_states->run;
    MirageMember member = mirage_states->view.members[index];
    if (member.period)
        value %= member.period;
    if (member.is_rough)
        value = roughen(value, EXACT_ROUGH_VALUES);
    if (element) {
        int64_t *old = mirage_states_remembered(element * MIRAGE_MAX_MEMBERS + index);
        uint64_t change = share_of_element(element, value) - share_of_element(element, *old);
        *old = value;
        value = (int64_t)((uint64_t)run->values[index] + change);
    }
    run->has_changed |= run->values[index] != value;
    run->values[index] = value;
}

MIRAGE_EXPORT void __mirage_phantom_variable(uint32_t variable, uint32_t place, uint64_t element,
                                             int64_t value) {
    MirageStateRun *run = &mirage_states->run;
    if (run->kind == MIRAGE_VIEW_SURVEY)
        survey(variable, value);
    uint32_t index = mirage_states->watched[variable] - 1U;
    if (run->kind != MIRAGE_VIEW_VARIABLES || index >= MIRAGE_MAX_MEMBERS)
        return;
    if (place != run->place || run->written >> index & 1)
        settle();
    run->place = place;
    run->written |= 1U << index;
    run->steps++;
    write_member(index, element, value);
}
