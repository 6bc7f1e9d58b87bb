/* Scores the hoisted conditions of the phantom variant. */
#include "abi/module.h"
#include "runtime/base/reserve.h"
#include "runtime/coverage/modules.h"
#include "runtime/coverage/trace.h"
#include "runtime/state/annotations.h"
#include "runtime/state/states.h"
#include "runtime/variants/hooks.h"
#include "runtime/variants/outcome.h"
#include "runtime/variants/safe_read.h"

/* A signal costs microseconds, a whole run of a small target. */
#define MAX_FAULTS 32
/* Past this many visits, a site is not watched for the rest of the run. */
#define MAX_VISITS 96
/* A switch with more cases than this is scored only for the one that it takes. */
#define MAX_SCORED_CASES 16
/* Each step of closeness can cost the phantom's corpus an entry, so distance counts coarsely. */
#define DISTANCE_BITS_PER_STEP 4

static MiragePhantomArea *area;
static uint8_t *controls; /* by site number; null in a program that is run by itself */
static uint16_t current_run;
static bool run_faulted;

static void start(MirageChannel *channel) {
    area = channel ? &channel->phantom : mirage_reserve(sizeof *area);
    controls = channel ? channel->controls : NULL;
    mirage_states_start(&area->states);
}

static void begin(const VariantRun *run) {
    for (uint32_t i = 0; controls && i < area->resting_count && i < MIRAGE_MAX_RESTING; i++)
        controls[area->resting[i] % MIRAGE_MAX_SITES] |= MIRAGE_WATCH;
    area->resting_count = 0;
    area->generation++;
    current_run = (uint16_t)run->number;
    run_faulted = false;
    mirage_states_begin(run);
    for (uint32_t i = 0; i < area->slope_count && i < MIRAGE_MAX_SLOPES; i++)
        area->slopes[i].current = UINT64_MAX;
}

static void end(unsigned run) {
    mirage_annotations_end();
    mirage_states_end();
    for (uint32_t i = 0; i < area->slope_count && i < MIRAGE_MAX_SLOPES; i++) {
        MirageSlope *slope = &area->slopes[i];
        if (slope->current < slope->nearest &&
            (mirage_trace_has(slope->counter) || mirage_trace_has(slope->counter + 1))) {
            slope->nearest = slope->current;
            slope->run = (uint16_t)run;
            slope->steps++;
        }
    }
}

const VariantHooks mirage_phantom_hooks = {.start = start, .begin = begin, .end = end};

/* Counts a signal that the site's slice raised, and switches off a slice that keeps raising
 * them. */
static void count_fault(const MirageSite *site) {
    area->faulted_runs += !run_faulted;
    run_faulted = true;
    if (++area->sites[mirage_modules_site_number(site)].faults >= MAX_FAULTS)
        *mirage_site_control(site) = (*mirage_site_control(site) & ~MIRAGE_WATCH) | MIRAGE_FAULTY;
}

/* One evaluation of a site. */
typedef struct SiteVisit {
    uint32_t site, counter;
    uint8_t group;
    MirageSlope *slope; /* or NULL */
} SiteVisit;

static MirageSlope *slope_at(uint32_t site) {
    uint32_t index = area->slope_count ? area->slope_of[site] % MIRAGE_MAX_SLOPES : 0;
    return index < area->slope_count && area->slopes[index].site == site ? &area->slopes[index]
                                                                         : NULL;
}

static bool is_in_view(const MirageSlope *slope) {
    return slope && area->states.run.kind == MIRAGE_VIEW_CONDITIONS;
}

/* Returns false if this evaluation is not to be scored. */
static bool visit_site(const MirageSite *site, SiteVisit *visit) {
    unsigned failures = mirage_safe_read_end_slice();
    if (failures & SAFE_READ_SIGNALLED)
        count_fault(site);
    bool survived = !failures;
    visit->site = mirage_modules_site_number(site);
    if (area->sites[visit->site].generation != area->generation) {
        area->sites[visit->site].generation = area->generation;
        area->sites[visit->site].visits = area->sites[visit->site].occurrences = 0;
    }
    visit->slope = slope_at(visit->site);
    unsigned earlier = area->sites[visit->site].occurrences;
    uint32_t resting = area->resting_count;
    if (area->sites[visit->site].visits < MAX_VISITS) {
        area->sites[visit->site].visits++;
        area->sites[visit->site].occurrences += survived;
    } else if (resting < MIRAGE_MAX_RESTING && !(visit->slope && area->slope_count == 1) &&
               !is_in_view(visit->slope)) {
        area->resting[resting] = visit->site;
        area->resting_count = resting + 1;
        *mirage_site_control(site) &= ~MIRAGE_WATCH;
    }
    visit->counter = mirage_modules_site_counter(site);
    visit->group = mirage_occurrence_group(earlier);
    return survived;
}

static void score(const SiteVisit *visit, uint32_t outcome, unsigned points) {
    uint8_t *best = &area->best[visit->counter + outcome][visit->group];
    uint32_t count = area->note_count;
    if (points <= *best || count >= MIRAGE_MAX_NOTES)
        return;
    *best = (uint8_t)points;
    area->notes[count] = (MirageNote){visit->site, outcome, current_run, visit->group, *best};
    area->note_count = count + 1;
}

/* Bytes that match: each can be found by chance while the others stay. */
static unsigned matching_bytes(uint64_t left, uint64_t right, unsigned bits) {
    unsigned count = 0;
    for (unsigned shift = 0; shift < bits; shift += 8)
        count += (uint8_t)((left ^ right) >> shift) == 0;
    return count;
}

static uint64_t distance(const MirageSite *site, uint64_t left, uint64_t right) {
    uint64_t a = mirage_outcome_order(site, left), b = mirage_outcome_order(site, right);
    return a < b ? b - a : a - b;
}

/* Equal operands may still have a step to go. */
static void follow(MirageSlope *slope, uint32_t taken, uint64_t gap) {
    uint64_t left = taken == slope->outcome ? 0 : gap + (gap < UINT64_MAX);
    if (left < slope->current)
        slope->current = left;
}

/* The sign tells the two sides of an equality apart. */
static int64_t signed_gap(const MirageSite *site, uint64_t left, uint64_t right) {
    uint64_t gap = distance(site, left, right);
    bool is_strict = !(site->predicate & MIRAGE_LESS) != !(site->predicate & MIRAGE_GREATER) &&
                     mirage_outcome(site, left, left) == mirage_outcome(site, left, right);
    int64_t size = gap >= INT64_MAX ? INT64_MAX : (int64_t)gap + (is_strict || !gap);
    return mirage_outcome_order(site, left) < mirage_outcome_order(site, right) ? -size : size;
}

/* At least 1, since it is news that a site was evaluated at all. */
static unsigned closeness(const MirageSite *site, uint64_t left, uint64_t right) {
    bool equality = !(site->predicate & MIRAGE_LESS) == !(site->predicate & MIRAGE_GREATER);
    if (equality)
        return 1 + matching_bytes(left, right, site->size);
    return 1 + (unsigned)__builtin_clzll(distance(site, left, right) | 1) / DISTANCE_BITS_PER_STEP;
}

/* The variant calls these two for a watched site. */
MIRAGE_EXPORT void __mirage_phantom_value(const MirageSite *site, uint64_t left, uint64_t right) {
    SiteVisit visit;
    if (!visit_site(site, &visit))
        return;
    uint32_t taken = mirage_outcome(site, left, right);
    if (is_in_view(visit.slope))
        mirage_states_condition((uint32_t)(visit.slope - area->slopes),
                                taken == visit.slope->outcome ? 0 : signed_gap(site, left, right));
    /* Such a run may pass checksums by force, and would make a false donor. */
    if (visit.slope) {
        follow(visit.slope, taken, distance(site, left, right));
        return;
    }
    score(&visit, taken, MIRAGE_TAKEN);
    if (site->kind != MIRAGE_SITE_SWITCH) {
        score(&visit, !taken, closeness(site, left, right));
    } else if (site->outcomes <= MAX_SCORED_CASES + 1) {
        const uint64_t *cases = mirage_site_constants(site);
        for (uint32_t outcome = 1; outcome < site->outcomes; outcome++)
            if (area->best[visit.counter + outcome][visit.group] != MIRAGE_TAKEN)
                score(&visit, outcome, closeness(site, left, cases[outcome - 1]));
    }
}

MIRAGE_EXPORT void __mirage_phantom_memory(const MirageSite *site, const void *left,
                                           size_t left_limit, const void *right,
                                           size_t right_limit) {
    SiteVisit visit;
    MemoryOperands operands;
    if (!visit_site(site, &visit) ||
        !mirage_outcome_of_memory(site, left, left_limit, right, right_limit, &operands))
        return;
    score(&visit, operands.match, MIRAGE_TAKEN);
    score(&visit, 1, 1 + (unsigned)operands.matched);
}
