#include "corpus/donors.h"

#include "abi/module.h"

#include <stddef.h>
#include <string.h>

#define MAX_DISMISSALS 2

/* An input and the number of places that hold it. */
typedef struct HeldInput {
    size_t places;
    uint8_t data[];
} HeldInput;

typedef struct Need {
    uint32_t donor; /* its place's index, plus 1 */
    uint8_t dismissals;
    bool retired;
} Need;

struct Donors {
    const Program *program;
    MiragePhantomArea *area;
    uint8_t *controls;
    size_t site_count, donor_count;
    TransplantCounts transplants;
    LIST(ClosestInput) places;
    LIST(Need) needs;      /* by counter */
    LIST(uint32_t) wanted; /* by site: its outcomes that are looked for */
    Map index;             /* from a counter and a group to a place, plus 1 */
    Bytes latest;          /* held: the notes of one run come together, and share one copy */
};

static HeldInput *held(Bytes input) {
    return (HeldInput *)(input.data - offsetof(HeldInput, data));
}

static void release(Bytes *input) {
    if (input->data && --held(*input)->places == 0)
        free(held(*input));
    *input = (Bytes){0};
}

static Bytes hold(Donors *donors, Bytes input) {
    if (!donors->latest.data || !bytes_equal(donors->latest, input)) {
        release(&donors->latest);
        HeldInput *copy = memory_new(1, sizeof *copy + input.size);
        copy->places = 1;
        if (input.size)
            memcpy(copy->data, input.data, input.size);
        donors->latest = (Bytes){copy->data, input.size};
    }
    held(donors->latest)->places++;
    return donors->latest;
}

Donors *donors_new(const Program *program, MiragePhantomArea *area, uint8_t *controls) {
    Donors *donors = memory_new(1, sizeof *donors);
    donors->program = program;
    donors->area = area;
    donors->controls = controls;
    donors_grow(donors);
    return donors;
}

void donors_free(Donors *donors) {
    if (!donors)
        return;
    for (size_t i = 0; i < donors->places.count; i++)
        release(&donors->places.items[i].input);
    release(&donors->latest);
    free(donors->places.items);
    free(donors->needs.items);
    free(donors->wanted.items);
    map_free(&donors->index);
    free(donors);
}

static bool is_wanted(const Donors *donors, uint32_t counter) {
    return !donors->needs.items[counter].retired && !donors->needs.items[counter].donor;
}

/* Tells the phantom whether to look for an outcome, which has just changed. */
static void publish(Donors *donors, uint32_t counter) {
    uint32_t site = donors->program->counters.items[counter].site;
    bool wanted = is_wanted(donors, counter);
    memset(donors->area->best[counter], wanted ? 0 : MIRAGE_TAKEN, MIRAGE_OCCURRENCE_GROUPS);
    donors->wanted.items[site] += wanted ? 1 : -1;
}

void donors_publish(Donors *donors) {
    const Program *program = donors->program;
    for (size_t number = 0; number < donors->site_count; number++) {
        const Site *site = &program->sites.items[number];
        for (uint32_t counter = site->counter; counter < site->counter + site->outcomes; counter++)
            memset(donors->area->best[counter], is_wanted(donors, counter) ? 0 : MIRAGE_TAKEN,
                   MIRAGE_OCCURRENCE_GROUPS);
    }
    for (size_t i = 0; i < donors->places.count; i++) {
        const ClosestInput *place = &donors->places.items[i];
        if (place->score)
            donors->area->best[place->counter][place->group] = place->score;
    }
}

void donors_watch(Donors *donors, size_t first, size_t end) {
    uint8_t *restrict controls = donors->controls;
    const uint32_t *restrict wanted = donors->wanted.items;
    size_t count = donors->site_count;
    for (size_t site = 0; site < count; site++)
        controls[site] &= ~MIRAGE_WATCH;
    for (size_t site = first; site < MIN(end, count); site++)
        controls[site] |= ((wanted[site] != 0) & !(controls[site] & MIRAGE_FAULTY)) * MIRAGE_WATCH;
    donors->area->resting_count = 0;
}

void donors_grow(Donors *donors) {
    const Program *program = donors->program;
    LIST_RESERVE(&donors->needs, program->counters.count);
    LIST_RESERVE(&donors->wanted, program->sites.count);
    for (; donors->site_count < program->sites.count; donors->site_count++) {
        const Site *site = &program->sites.items[donors->site_count];
        donors->wanted.items[donors->site_count] = site->outcomes;

        for (uint32_t counter = site->counter; counter < site->counter + site->outcomes; counter++)
            if (program->counters.items[counter].kind == MIRAGE_COUNTER_NEVER)
                donors_retire(donors, counter);
    }
}

static uint64_t key(uint32_t counter, unsigned group) {
    return (uint64_t)counter * MIRAGE_OCCURRENCE_GROUPS + group;
}

static void vacate(Donors *donors, uint32_t counter) {
    for (unsigned group = 0; group < MIRAGE_OCCURRENCE_GROUPS; group++) {
        uint32_t index = map_get(&donors->index, key(counter, group));
        if (index) {
            release(&donors->places.items[index - 1].input);
            donors->places.items[index - 1].score = 0;
        }
    }
    donors->donor_count -= donors->needs.items[counter].donor != 0;
    donors->needs.items[counter].donor = 0;
}

bool donors_note(Donors *donors, MirageNote note, Bytes input) {
    if (note.site >= donors->site_count || note.group >= MIRAGE_OCCURRENCE_GROUPS ||
        note.outcome >= donors->program->sites.items[note.site].outcomes)
        return false;
    uint32_t counter = donors->program->sites.items[note.site].counter + note.outcome;
    if (!is_wanted(donors, counter))
        return false;
    uint32_t *index = map_at(&donors->index, key(counter, note.group));
    if (!*index) {
        LIST_ADD(&donors->places, (ClosestInput){0});
        *index = (uint32_t)donors->places.count;
    }
    ClosestInput *place = &donors->places.items[*index - 1];
    if (note.score <= place->score)
        return false;
    uint8_t rises = place->score ? place->rises + 1 : 0;
    if (note.score == MIRAGE_TAKEN) {
        vacate(donors, counter);
        donors->needs.items[counter].donor = *index;
        donors->donor_count++;
        publish(donors, counter);
    }
    release(&place->input);
    *place = (ClosestInput){.counter = counter,
                            .group = note.group,
                            .score = note.score,
                            .rises = rises,
                            .input = hold(donors, input)};
    return note.score == MIRAGE_TAKEN;
}

void donors_retire(Donors *donors, uint32_t counter) {
    if (donors->program->counters.items[counter].site == NO_SITE)
        return;
    bool wanted = is_wanted(donors, counter);
    vacate(donors, counter);
    donors->needs.items[counter].retired = true;
    if (wanted)
        publish(donors, counter);
}

void donors_dismiss(Donors *donors, ClosestInput *donor, bool replace) {
    Need *need = &donors->needs.items[donor->counter];
    vacate(donors, donor->counter);
    need->retired = !replace || need->dismissals++ == MAX_DISMISSALS;
    if (!need->retired)
        publish(donors, donor->counter);
}

size_t donors_place_count(const Donors *donors) {
    return donors->places.count;
}

ClosestInput *donors_place(const Donors *donors, size_t index) {
    return &donors->places.items[index];
}

ClosestInput *donors_find(const Donors *donors, uint32_t counter) {
    uint32_t index = donors->needs.items[counter].donor;
    return index ? &donors->places.items[index - 1] : NULL;
}

size_t donors_count(const Donors *donors) {
    return donors->donor_count;
}

void donors_count_transplant(Donors *donors, bool won) {
    donors->transplants.tried++;
    donors->transplants.won += won;
}

TransplantCounts donors_transplants(const Donors *donors) {
    return donors->transplants;
}
