#include "coverage/program.h"

#include "abi/version.h"
#include "base/hash.h"
#include "base/rng.h"

#include <string.h>

/* One unit's arrays, and the numbers of its first counter and site. */
typedef struct CheckedUnit {
    const MirageUnit *header;
    const uint64_t *constants;
    const MirageSite *sites;
    const MirageFunction *functions;
    const MirageCounter *counters;
    const uint32_t *links;
    const char *strings;
    uint32_t first_counter, first_site;
} CheckedUnit;

static bool within(uint64_t first, uint64_t count, uint64_t limit) {
    return first <= limit && count <= limit - first;
}

static bool open_unit(CheckedUnit *unit, Bytes table, size_t offset,
                      const MiragePlacement *placement) {
    if (!within(offset, sizeof(MirageUnit), table.size))
        return false;
    const MirageUnit *header = (const MirageUnit *)(table.data + offset);
    uint64_t needed = sizeof *header + header->constant_count * sizeof(uint64_t) +
                      header->site_count * sizeof(MirageSite) +
                      header->function_count * sizeof(MirageFunction) +
                      header->counter_count * sizeof(MirageCounter) +
                      header->link_count * sizeof(uint32_t) + header->string_bytes;
    uint64_t counter = offset + (uint64_t)header->counters - (uint64_t)placement->counters_distance;
    uint64_t site = offset + (uint64_t)header->controls - (uint64_t)placement->controls_distance;
    if (header->magic != MIRAGE_UNIT_MAGIC || header->size % 8 || needed > header->size ||
        !within(offset, header->size, table.size) || !header->string_bytes ||
        !within(counter, header->counter_count, placement->counter_count) ||
        !within(site, header->site_count, placement->site_count))
        return false;
    unit->header = header;
    unit->constants = (const uint64_t *)(header + 1);
    unit->sites = (const MirageSite *)(unit->constants + header->constant_count);
    unit->functions = (const MirageFunction *)(unit->sites + header->site_count);
    unit->counters = (const MirageCounter *)(unit->functions + header->function_count);
    unit->links = (const uint32_t *)(unit->counters + header->counter_count);
    unit->strings = (const char *)(unit->links + header->link_count);
    unit->first_counter = placement->first_counter + (uint32_t)counter;
    unit->first_site = placement->first_site + (uint32_t)site;
    return unit->strings[header->string_bytes - 1] == '\0';
}

static bool add_counters(Program *program, const CheckedUnit *unit) {
    uint64_t links = 0;
    for (uint32_t i = 0; i < unit->header->counter_count; i++) {
        const MirageCounter *record = &unit->counters[i];
        uint32_t count = (uint32_t)record->successors + record->calls;
        links += count;
        if (record->kind > MIRAGE_COUNTER_TABLE || links > unit->header->link_count ||
            !within(record->link, count, unit->header->link_count))
            return false;
        uint32_t first = (uint32_t)program->links.count;
        for (uint32_t n = 0; n < count; n++) {
            uint32_t link = unit->links[record->link + n];
            if (n < record->successors && link >= unit->header->counter_count)
                return false;
            LIST_ADD(&program->links, n < record->successors ? unit->first_counter + link : link);
        }
        program->counters.items[unit->first_counter + i] =
            (Counter){NO_SITE, first, record->successors, record->calls, record->kind};
        program->edge_count +=
            record->kind == MIRAGE_COUNTER_EDGE || record->kind == MIRAGE_COUNTER_VALUE;
    }
    return true;
}

static bool read_operand(Site *site, const MirageSite *record, const CheckedUnit *unit) {
    bool constant = record->flags & MIRAGE_SITE_CONSTANT;
    if (record->kind == MIRAGE_SITE_MEMORY) {
        if (!within(record->constant, record->size, unit->header->string_bytes))
            return false;
        site->token = (Bytes){(const uint8_t *)unit->strings + record->constant, record->size};
        return record->outcomes == 2;
    }
    bool choice = record->kind == MIRAGE_SITE_SWITCH;
    uint32_t count = choice ? record->outcomes - 1 : constant;
    if (!within(record->constant, count, unit->header->constant_count))
        return false;
    site->constants = count ? unit->constants + record->constant : NULL;
    site->bits = record->size;
    if (record->kind == MIRAGE_SITE_FLOAT && record->size != 32 && record->size != 64)
        return false;
    return record->size >= 1 && record->size <= 64 && (choice || record->outcomes == 2);
}

static bool add_sites(Program *program, const CheckedUnit *unit) {
    for (uint32_t i = 0; i < unit->header->site_count; i++) {
        const MirageSite *record = &unit->sites[i];
        if (record->kind > MIRAGE_SITE_MEMORY || record->file >= unit->header->string_bytes ||
            !within(record->counter, record->outcomes, unit->header->counter_count))
            return false;
        Site site = {.file = unit->strings + record->file,
                     .line = record->line,
                     .counter = unit->first_counter + record->counter,
                     .outcomes = record->outcomes,
                     .routine = NO_ROUTINE,
                     .kind = record->kind,
                     .predicate = record->predicate,
                     .flags = record->flags};
        if (!read_operand(&site, record, unit))
            return false;
        program->sites.items[unit->first_site + i] = site;
        for (uint32_t outcome = 0; outcome < site.outcomes; outcome++) {
            Counter *counter = &program->counters.items[site.counter + outcome];
            if (counter->site != NO_SITE)
                return false;
            counter->site = unit->first_site + i;
        }
        program->site_count++;
        program->hoisted_count += (site.flags & MIRAGE_SITE_HOISTED) != 0;
    }
    return true;
}

static bool add_functions(Program *program, const CheckedUnit *unit) {
    const MirageUnit *header = unit->header;
    for (uint32_t i = 0; i < header->function_count; i++) {
        const MirageFunction *function = &unit->functions[i];
        uint32_t end = i + 1 < header->function_count ? function[1].counter : header->counter_count;
        if (function->counter >= end || end > header->counter_count ||
            function->name >= header->string_bytes || function->file >= header->string_bytes)
            return false;
        Routine routine = {.name = unit->strings + function->name,
                           .file = unit->strings + function->file,
                           .line = function->line,
                           .name_hash = function->name_hash,
                           .counter = unit->first_counter + function->counter,
                           .end = unit->first_counter + end};
        for (uint32_t counter = routine.counter; counter < routine.end; counter++)
            if (program->counters.items[counter].site != NO_SITE)
                program->sites.items[program->counters.items[counter].site].routine =
                    (uint32_t)program->routines.count;
        *map_at(&program->entries, function->name_hash) = routine.counter + 1;
        LIST_ADD(&program->routines, routine);
    }
    return true;
}

static void add_lines(Program *program, const CheckedUnit *unit) {
    const uint8_t *start = (const uint8_t *)unit->strings + unit->header->string_bytes;
    const uint8_t *end = (const uint8_t *)unit->header + unit->header->size;
    LIST_ADD(&program->lines, (UnitLines){{start, (size_t)(end - start)},
                                          unit->first_counter,
                                          unit->header->counter_count});
}

static void *map_copy(const void *items, size_t count, size_t capacity, size_t size) {
    void *copy = memory_map(capacity * size);
    return items ? memcpy(copy, items, count * size) : copy;
}

#define OWN_LIST(list)                                                                             \
    ((list)->items = memory_copy((list)->items, (list)->count * sizeof *(list)->items),            \
     (list)->capacity = (list)->count)

/* For a program that is empty or borrowed. */
static void take_own_memory(Program *program) {
    program->sites.capacity = MIRAGE_MAX_SITES;
    program->sites.items =
        map_copy(program->sites.items, program->sites.count, MIRAGE_MAX_SITES, sizeof(Site));
    program->counters.capacity = MIRAGE_MAX_COUNTERS;
    program->counters.items = map_copy(program->counters.items, program->counters.count,
                                       MIRAGE_MAX_COUNTERS, sizeof(Counter));
    if (!program->is_borrowed)
        return;
    program->is_borrowed = false;
    OWN_LIST(&program->links);
    OWN_LIST(&program->routines);
    OWN_LIST(&program->lines);
    program->entries = (Map){0};
    for (size_t i = 0; i < program->routines.count; i++)
        *map_at(&program->entries, program->routines.items[i].name_hash) =
            program->routines.items[i].counter + 1;
}

static bool make_room(Program *program, const MiragePlacement *placement) {
    if (!within(placement->first_counter, placement->counter_count, MIRAGE_MAX_COUNTERS) ||
        !within(placement->first_site, placement->site_count, MIRAGE_MAX_SITES))
        return false;
    if (!program->sites.items || program->is_borrowed)
        take_own_memory(program);
    while (program->counters.count < (size_t)placement->first_counter + placement->counter_count)
        LIST_ADD(&program->counters, (Counter){.site = NO_SITE, .kind = MIRAGE_COUNTER_NEVER});
    while (program->sites.count < (size_t)placement->first_site + placement->site_count)
        LIST_ADD(&program->sites, (Site){.file = "", .routine = NO_ROUTINE});
    return true;
}

bool program_add(Program *program, Bytes table, const MiragePlacement *placement, Error *error) {
    if (!make_room(program, placement))
        return error_set(error, "it has more than %u counters or %u sites", MIRAGE_MAX_COUNTERS,
                         MIRAGE_MAX_SITES);
    size_t offset = 0;
    while (within(offset, sizeof(uint64_t), table.size)) {
        if (memcmp(table.data + offset, &(uint64_t){0}, sizeof(uint64_t)) == 0) {
            offset += sizeof(uint64_t);
            continue;
        }
        CheckedUnit unit;
        if (!open_unit(&unit, table, offset, placement) || !add_counters(program, &unit) ||
            !add_sites(program, &unit) || !add_functions(program, &unit))
            return error_set(error, "its site table is damaged at byte %zu: rebuild it", offset);
        add_lines(program, &unit);
        offset += unit.header->size;
    }
    return true;
}

Program program_borrow(const Program *lender) {
    Program program = *lender;
    program.is_borrowed = true;
    return program;
}

void program_free(Program *program) {
    if (program->is_borrowed)
        *program = (Program){0};
    memory_unmap(program->sites.items, MIRAGE_MAX_SITES * sizeof(Site));
    memory_unmap(program->counters.items, MIRAGE_MAX_COUNTERS * sizeof(Counter));
    free(program->links.items);
    free(program->routines.items);
    free(program->lines.items);
    map_free(&program->entries);
    *program = (Program){0};
}

uint64_t program_outcome_key(const Program *program, uint32_t site, uint32_t outcome) {
    const Site *own = site < program->sites.count ? &program->sites.items[site] : NULL;
    if (!own || outcome >= own->outcomes || own->routine >= program->routines.count)
        return 0;
    const Routine *routine = &program->routines.items[own->routine];
    uint64_t key = rng_mix((uint64_t)routine->name_hash << 32 | (routine->end - routine->counter));
    key = rng_mix(key + own->counter + outcome - routine->counter);
    return rng_mix(key + (own->constants ? own->constants[0] : hash_bytes(own->token))) | 1;
}

bool program_calls(const Program *program, const char *symbol) {
    uint32_t hash = 5381; /* as LLVM's djbHash */
    for (; *symbol; symbol++)
        hash = hash * 33 + (uint8_t)*symbol;
    for (size_t i = 0; i < program->counters.count; i++) {
        const Counter *counter = &program->counters.items[i];
        for (unsigned n = 0; n < counter->calls; n++)
            if (program->links.items[counter->link + counter->successors + n] == hash)
                return true;
    }
    return false;
}

bool site_is_equality(const Site *site) {
    unsigned relations = site->predicate & ~MIRAGE_SIGNED;
    if (site->kind == MIRAGE_SITE_MEMORY)
        return true;
    return site->kind == MIRAGE_SITE_INTEGER &&
           (relations == MIRAGE_EQUAL || relations == (MIRAGE_LESS | MIRAGE_GREATER));
}

uint32_t site_equal_outcome(const Site *site) {
    return site->kind == MIRAGE_SITE_MEMORY || site->predicate & MIRAGE_EQUAL;
}

Trace program_check_trace(const Program *program, Trace trace) {
    for (size_t i = 0; i < trace.size; i++)
        if (!hit_count(trace.hits[i]) || hit_counter(trace.hits[i]) >= program->counters.count ||
            (i && hit_counter(trace.hits[i]) <= hit_counter(trace.hits[i - 1])))
            return (Trace){0};
    return trace;
}
