#include "state/views.h"

#define SURVEY_MUTANTS 12U
#define SURVEY_ENTRIES 8U
/* A variable with this many of 64 hashes is probably data. */
#define DATA_HASHES 56
#define MAX_PERIOD 16U
/* How much likelier a member is to be noise if it only rises, and again if it is already rough. */
#define SUSPICION 16.0
#define MAX_GUARDS 5U

typedef LIST(MirageVariableUse) VariableUses;

const Entry *views_draw_entry(Runner *runner, Rng *rng) {
    const Coverage *coverage = runner_coverage(runner);
    const Corpus *corpus = runner_corpus(runner);
    size_t edges = coverage_edge_count(coverage);
    const Feature *feature =
        edges ? corpus_feature(corpus,
                               coverage_edge(coverage, edges - mutant_draw_length(rng, edges)))
              : NULL;
    return feature && !feature->best->slow_ms ? feature->best : NULL;
}

static void run_survey(const ExplorerOptions *options, const Entry *entry, VariableUses *uses) {
    Runner *runner = options->runner;
    MirageStateArea *area = runner_states(runner);
    RunPlan plan = checksum_repair_plan(options->checksums, STATE_ACCOUNT, true);
    plan.variant = MIRAGE_PHANTOM;
    runner_use(runner, plan);
    area->view = (MirageView){.kind = MIRAGE_VIEW_SURVEY};
    area->use_count = 0;
    memset(area->watched, 1, sizeof area->watched);
    runner_add(runner, entry->input);
    for (unsigned i = 0; i < SURVEY_ENTRIES; i++) {
        const Entry *other = views_draw_entry(runner, options->rng);
        if (other)
            runner_add(runner, other->input);
    }
    MutationTurn turn = mutation_engine_turn(options->engine, entry);
    Buffer room = {0};
    for (unsigned i = 0; i < SURVEY_MUTANTS; i++) {
        buffer_assign(&room, entry->input);
        buffer_resize(&room, 2 * entry->input.size + 64);
        Mutant mutant = {room.data, entry->input.size, room.size, SIZE_MAX};
        mutation_engine_mutate(options->engine, &turn, &mutant);
        runner_propose(runner, (Bytes){mutant.data, mutant.size});
    }
    buffer_free(&room);
    runner_run(runner, 0);
    memset(area->watched, 0, sizeof area->watched);
    area->view.kind = MIRAGE_VIEW_NONE;
    uint32_t count = area->use_count;
    for (size_t i = 0; i < MIN(count, MIRAGE_MAX_SURVEYED); i++) {
        LIST_ADD(uses, area->uses[i]);
        uses->items[i].variable %= MIRAGE_VARIABLES;
    }
}

static bool counts_passes(const MirageVariableUse *use) {
    return use->variable & MIRAGE_PASS_COUNT;
}

static bool varies(const MirageVariableUse *use) {
    return __builtin_popcountll(use->values) > 1;
}

static bool is_data(const MirageVariableUse *use) {
    return __builtin_popcountll(use->values) >= DATA_HASHES;
}

static size_t draw_first_member(const VariableUses *uses, Rng *rng) {
    size_t chosen = 0, total = 0;
    for (size_t i = 0; i < uses->count; i++) {
        const MirageVariableUse *use = &uses->items[i];
        size_t weight = counts_passes(use) || !varies(use)           ? 1
                        : is_data(use) || !(use->rises | use->falls) ? 4
                                                                     : 32;
        if (rng_below(rng, total += weight) < weight)
            chosen = i;
    }
    return chosen;
}

static void add_member(MirageView *view, uint32_t *rising, const MirageVariableUse *use) {
    *rising |= (uint32_t)(use->rises && !use->falls) << view->member_count;
    view->members[view->member_count++] = (MirageMember){.variable = use->variable};
}

/* The neighbours of `first`, from the nearest on. One that has not varied yet may still. */
static void add_neighbours(const VariableUses *uses, size_t first, MirageView *view,
                           uint32_t *rising, Rng *rng) {
    static const unsigned sizes[] = {3, 6, MIRAGE_MAX_MEMBERS, MIRAGE_MAX_MEMBERS};
    unsigned most = sizes[rng_below(rng, COUNT_OF(sizes))];
    bool is_crowded = uses->count > 2 * (size_t)most, wants_passes = rng_one_in(rng, 4);
    for (size_t step = 2; step < 2 * uses->count && view->member_count < most; step++) {
        size_t at = step % 2 ? first - step / 2 : first + step / 2;
        if (at >= uses->count)
            continue;
        const MirageVariableUse *use = &uses->items[at];
        if (counts_passes(use)
                ? !wants_passes
                : (is_data(use) || (is_crowded && !varies(use))) && !rng_one_in(rng, 3))
            continue;
        add_member(view, rising, use);
        if (counts_passes(use)) {
            wants_passes = false;
            view->members[view->member_count - 1].period =
                (uint8_t)(2 + rng_below(rng, MAX_PERIOD));
        }
    }
}

bool views_of_variables(const ExplorerOptions *options, const Entry *entry, StateView *view,
                        uint32_t *rising) {
    VariableUses uses = {0};
    run_survey(options, entry, &uses);
    *view = (StateView){.shared.kind = MIRAGE_VIEW_VARIABLES};
    *rising = 0;
    if (uses.count) {
        size_t first = draw_first_member(&uses, options->rng);
        add_member(&view->shared, rising, &uses.items[first]);
        add_neighbours(&uses, first, &view->shared, rising, options->rng);
    }
    free(uses.items);
    return view->shared.member_count;
}

bool views_narrow(StateView *view, uint32_t *rising, const Cells *cells, Rng *rng) {
    MirageView *shared = &view->shared;
    unsigned chosen = 0;
    double total = 0;
    for (unsigned i = 0; i < shared->member_count; i++) {
        double values = cells_variety(cells, i) - 1.0;
        double weight = values * values * (*rising >> i & 1 ? SUSPICION : 1) *
                        (shared->members[i].is_rough ? SUSPICION : 1);
        if (rng_fraction(rng) * (total += weight) < weight)
            chosen = i;
    }
    if (total <= 0)
        return false;
    if (!shared->members[chosen].is_rough && rng_one_in(rng, *rising >> chosen & 1 ? 4 : 12)) {
        shared->members[chosen].is_rough = true;
        return true;
    }
    unsigned last = --shared->member_count % MIRAGE_MAX_MEMBERS;
    shared->members[chosen] = shared->members[last];
    *rising = (*rising & ~(1U << chosen)) | (*rising >> last & 1) << chosen;
    return last;
}

static bool has_distance(const Site *site) {
    return site && site->kind == MIRAGE_SITE_INTEGER && site->outcomes == 2 && site->bits > 1 &&
           !(site->flags & MIRAGE_SITE_ADDRESS);
}

static bool leads_to(const Program *program, uint32_t counter, const Site *site) {
    const Counter *from = &program->counters.items[counter];
    for (unsigned i = 0; i < from->successors; i++)
        if (program->links.items[from->link + i] - site->counter < site->outcomes)
            return true;
    return false;
}

/* The outcome by which the trace comes to a site, if it is that of an earlier one. */
static bool find_guard(const Program *program, Trace trace, const Site *site, uint32_t *guard) {
    bool found = false;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t counter = hit_counter(trace.hits[i]);
        const Site *earlier = program_site_of(program, counter);
        if (earlier && earlier != site && earlier->routine == site->routine &&
            (!found || counter < site->counter) && leads_to(program, counter, site)) {
            *guard = counter;
            found = true;
        }
    }
    return found;
}

/* Returns false if the view has the site already. */
static bool add_condition(const Program *program, StateView *view, uint32_t counter) {
    uint32_t site = program->counters.items[counter].site;
    uint32_t first = program->sites.items[site].counter;
    for (uint32_t i = 0; i < view->shared.member_count; i++)
        if (view->conditions[i].site == site)
            return false;
    view->conditions[view->shared.member_count++] =
        (MirageSlope){.site = site, .counter = first, .outcome = counter - first};
    return true;
}

static bool draw_goal(const Program *program, Coverage *coverage, Trace trace, uint32_t *goal,
                      Rng *rng) {
    double total = 0;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t covered = hit_counter(trace.hits[i]);
        const Site *site = program_site_of(program, covered);
        uint32_t other = has_distance(site) ? site->counter + (covered == site->counter) : covered;
        if (!coverage_is_open(coverage, other))
            continue;
        double weight = coverage_log_worth(coverage, other);
        if (rng_fraction(rng) * (total += weight) < weight)
            *goal = other;
    }
    return total > 0;
}

bool views_of_conditions(const Program *program, Coverage *coverage, Trace trace, StateView *view,
                         Rng *rng) {
    uint32_t counter = 0;
    if (!draw_goal(program, coverage, trace, &counter, rng))
        return false;
    *view = (StateView){.shared = {.kind = MIRAGE_VIEW_CONDITIONS, .most_gap = UINT32_MAX}};
    add_condition(program, view, counter);
    const Site *site = program_site_of(program, counter);
    unsigned in_loop = site->flags & MIRAGE_SITE_IN_LOOP;
    /* The guards must be evaluated as often as the goal is. */
    for (uint64_t guards = rng_one_in(rng, 2) ? MAX_GUARDS : rng_below(rng, MAX_GUARDS);
         guards && find_guard(program, trace, site, &counter); guards--) {
        site = program_site_of(program, counter);
        if (!has_distance(site) || (site->flags & MIRAGE_SITE_IN_LOOP) != in_loop ||
            !add_condition(program, view, counter))
            break;
    }
    return true;
}
