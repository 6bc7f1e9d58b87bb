#include "stages/flip_compares.h"

#include "base/hash.h"
#include "solve/arithmetic.h"
#include "solve/operands.h"

/* How often a goal is tried for certain, in all entries together, before attempts grow rare. */
#define CERTAIN_AT_FRONTIER 8U
#define CERTAIN_ELSEWHERE 1U
/* A lead goes on with its own word, whose loop may be unrolled. */
#define GOALS_ALONG_WORD 128U
#define MAX_GOALS 1024U
/* How often an open outcome gets the solver's high effort for certain. */
#define CERTAIN_EFFORTS 2U
/* Passes of a loop beyond this many are not told apart. */
#define DISTINCT_PASSES 256U
#define MAX_LEADS 4096U
#define MAX_LEAD_BYTES (1U << 25)
#define MAX_RETRIES 12U
#define MAX_WORD 64U
/* How much a solved length may make an input grow, at the frontier and where no edge is promised.
 */
#define MAX_GROWTH (1U << 17)
#define MAX_GROWTH_ELSEWHERE 256U

typedef struct Aim {
    const MirageCompare *compare;
    uint32_t outcome;
    bool frontier;
    bool solved;
} Aim;

typedef struct CompareFlip {
    Search *search;
    Scope scope;
    const PartialMatch *lead; /* whose log this is, or NULL for an entry's */
    LIST(Aim) aims;
    size_t aims_elsewhere;
    LengthFields totals;
} CompareFlip;

static const Site *site_of(const Search *search, const MirageCompare *compare) {
    return &search->runner.program.sites.items[compare->site];
}

/* Names a compare by where it was called from and by what the input was compared with. */
static uint64_t setting_of(const Search *search, const MirageCompare *compare, unsigned sides) {
    const Site *site = site_of(search, compare);
    uint64_t key = search_key(compare->site, compare->context);
    if (sides != SIDE_BOTH && site_is_equality(site))
        key = search_key(key, compare_hash(&search->log, compare, site, sides == SIDE_LEFT));
    /* A lexer makes one compare in all its states, but looks up another row of its table in each.
     */
    const MirageNode *node =
        site->kind == MIRAGE_SITE_MEMORY ? NULL : log_node(&search->log, compare->label[0]);
    const Buffer *arena = &search->log.arena;
    if (node && node->op == MIRAGE_OP_TABLE && node->constant < arena->size)
        key = search_key(
            key, hash_bytes((Bytes){arena->data + node->constant,
                                    MIN(arena->size - node->constant, MIRAGE_TABLE_ENTRIES)}));
    return key;
}

/* Whether this is a mismatch in a loop that compares the input with a word in memory, or with a
 * value that it computes from the bytes before. Sets `span` to the bytes that did not match. */
static bool breaks_word(const Search *search, const MirageCompare *compare, unsigned sides,
                        Span *span) {
    const Site *site = site_of(search, compare);
    if (site->kind != MIRAGE_SITE_INTEGER || !site_is_equality(site) ||
        site->flags & MIRAGE_SITE_CONSTANT || compare->outcome == site_equal_outcome(site) ||
        !label_span(&search->log, compare->label[sides == SIDE_RIGHT], span))
        return false;
    Span other;
    if (sides != SIDE_BOTH)
        return true;
    if (!(site->flags & MIRAGE_SITE_IN_LOOP) ||
        !label_span(&search->log, compare->label[1], &other))
        return false;
    Span earlier = other.last < span->last ? other : *span;
    *span = other.last < span->last ? *span : other;
    return span->first == earlier.last + 1 && span->last - span->first < sizeof(uint64_t);
}

static void add_aim(CompareFlip *turning, const MirageCompare *compare, uint32_t outcome,
                    bool frontier) {
    Aim aim = {compare, outcome, frontier, false};
    if (turning->aims.count < MAX_GOALS &&
        (frontier || turning->aims_elsewhere++ < turning->scope.elsewhere))
        LIST_ADD(&turning->aims, aim);
}

static void aim_at_frontier(CompareFlip *turning, const MirageCompare *compare, unsigned sides) {
    Search *search = turning->search;
    const Site *site = site_of(search, compare);
    uint64_t setting = search_key(setting_of(search, compare, sides),
                                  mirage_occurrence_group(compare->occurrence));
    for (uint32_t outcome = 0; outcome < site->outcomes; outcome++)
        if (outcome != compare->outcome &&
            coverage_is_open(search->runner.coverage, site->counter + outcome) &&
            search_attempt(search, search_key(setting, ~outcome), CERTAIN_AT_FRONTIER))
            add_aim(turning, compare, outcome, true);
}

static void aim_elsewhere(CompareFlip *turning, const MirageCompare *compare, unsigned sides) {
    Search *search = turning->search;
    const Site *site = site_of(search, compare);
    uint32_t outcome = (uint32_t)rng_below(&search->rng, site->outcomes - 1);
    outcome += outcome >= compare->outcome;
    if (turning->aims_elsewhere >= turning->scope.elsewhere || outcome >= site->outcomes)
        return;
    uint64_t key = search_key(setting_of(search, compare, sides), outcome);
    /* Havoc makes a byte equal by chance on any pass of a loop, but not a wider value. */
    bool hard = site_is_equality(site) && outcome == site_equal_outcome(site) && site->bits != 8;
    key = search_key(key, hard ? MIN(compare->occurrence, DISTINCT_PASSES)
                               : mirage_occurrence_group(compare->occurrence));
    if (search_attempt(search, key, CERTAIN_ELSEWHERE))
        add_aim(turning, compare, outcome, false);
}

static void aim_along_word(CompareFlip *turning, const MirageCompare *compare, unsigned sides) {
    Search *search = turning->search;
    const PartialMatch *lead = turning->lead;
    Span span;
    if (lead->site == NO_SITE || compare->context != lead->context ||
        !breaks_word(search, compare, sides, &span) || span.last <= lead->matched.last ||
        span.last - lead->matched.first >= MAX_WORD * sizeof(uint64_t))
        return;
    /* An unrolled loop goes on at another site, with the very next byte. */
    if (compare->site != lead->site && span.first != lead->matched.last + 1)
        return;
    Bytes word = {lead->input.data + lead->matched.first,
                  lead->matched.last - lead->matched.first + 1};
    uint64_t key = search_key(setting_of(search, compare, sides), hash_bytes(word));
    if (!(*map_at(&search->attempts, key))++)
        add_aim(turning, compare, site_equal_outcome(site_of(search, compare)), false);
}

static bool is_from_failure(const CompareFlip *turning) {
    return turning->lead && turning->lead->fails;
}

/* From a random place, so that the limits on goals do not always cut off the same ones. */
static void choose_aims(CompareFlip *turning) {
    Search *search = turning->search;
    size_t count = search->log.compares.count;
    size_t start = rng_below(&search->rng, count);
    for (size_t i = 0; i < count; i++) {
        const MirageCompare *compare = &search->log.compares.items[(start + i) % count];
        unsigned sides = compare_labelled(&search->log, compare, site_of(search, compare));
        if (!sides || compare->hoisted ||
            !(turning->scope.all_sites || search_owns(search, compare->site)))
            continue;
        if (is_from_failure(turning) ||
            coverage_on_frontier(search->runner.coverage, compare->site))
            aim_at_frontier(turning, compare, sides);
        if (turning->lead)
            aim_along_word(turning, compare, sides);
        else
            aim_elsewhere(turning, compare, sides);
    }
}

/* Leads are relatives, and about as large as the candidate. */
static bool has_room_for_lead(const Search *search) {
    return search->leads.count < MAX_LEADS &&
           search->leads.count * search->candidate.size < MAX_LEAD_BYTES;
}

/* Queues the search's candidate. A field that held the input's length is first kept true. */
static void try_candidate(CompareFlip *turning) {
    Search *search = turning->search;
    length_fields_follow(&turning->totals, buffer_bytes(&search->log.input), &search->candidate);
    if (is_from_failure(turning))
        runner_propose_risky(&search->runner, buffer_bytes(&search->candidate));
    else
        runner_propose(&search->runner, buffer_bytes(&search->candidate));
}

/* The search's candidate has just been patched to pass this compare. */
static void add_lead(CompareFlip *turning, const MirageCompare *compare) {
    Search *search = turning->search;
    unsigned sides = compare_labelled(&search->log, compare, site_of(search, compare));
    PartialMatch lead = {
        .site = compare->site, .context = compare->context, .sealed = turning->scope.sealed};
    if (!has_room_for_lead(search) || !breaks_word(search, compare, sides, &lead.matched) ||
        lead.matched.last >= search->candidate.size)
        return;
    /* Each word is followed from its start once, and then seldom. */
    if (turning->lead && turning->lead->site != NO_SITE &&
        turning->lead->matched.first < lead.matched.first)
        lead.matched.first = turning->lead->matched.first;
    else if (!search_attempt(search, ~setting_of(search, compare, sides), 1))
        return;
    buffer_assign(&lead.input, buffer_bytes(&search->candidate));
    /* A word at the input's end needs room to go on. */
    if (lead.input.size - lead.matched.last <= sizeof(uint64_t))
        buffer_append(&lead.input, (Bytes){(const uint8_t *)"aaaaaaaa", sizeof(uint64_t)});
    lead.input.size = MIN(lead.input.size, search->options->executor.max_input);
    LIST_ADD(&search->leads, lead);
}

/* Bytes that are decoded through branches take other ones once they are patched, and the patch
 * misses. A second log of the patched input shows their new expressions. */
static void add_retry(CompareFlip *turning, const Aim *aim) {
    Search *search = turning->search;
    const Site *site = site_of(search, aim->compare);
    PartialMatch lead = {
        .site = NO_SITE, .awaited = site->counter + aim->outcome, .sealed = turning->scope.sealed};
    if (site->kind != MIRAGE_SITE_MEMORY || !aim->frontier || !has_room_for_lead(search) ||
        (*map_at(&search->attempts, search_key(STAGE_COUNT, lead.awaited)))++ >= MAX_RETRIES)
        return;
    buffer_assign(&lead.input, buffer_bytes(&search->candidate));
    lead.input.size = MIN(lead.input.size, search->options->executor.max_input);
    LIST_ADD(&search->leads, lead);
}

static void try_stretched(CompareFlip *turning, const Aim *aim) {
    Search *search = turning->search;
    Goal goal = goal_of_compare(&search->runner.program, aim->compare, aim->outcome);
    Extent stretches[MAX_STRETCHES];
    size_t count = length_fields_stretches(&search->log, &goal, stretches);
    for (size_t i = 0; i < count; i++)
        if (frame_stretch(&stretches[i], buffer_bytes(&search->log.input), &search->candidate))
            try_candidate(turning);
}

static void solve_aims(CompareFlip *turning, Feature stage, bool checksums) {
    Search *search = turning->search;
    if (!search_has(search, stage))
        return;
    runner_switch(&search->runner, stage, search_lane(search, turning->scope.sealed && !checksums));
    for (size_t i = 0; i < turning->aims.count && runner_can_run(&search->runner); i++) {
        Aim *aim = &turning->aims.items[i];
        if (aim->solved || (turning->scope.sealed &&
                            checksums != checksums_has(search->checksums, aim->compare->site)))
            continue;
        Goal goal = goal_of_compare(&search->runner.program, aim->compare, aim->outcome);
        uint32_t counter = site_of(search, aim->compare)->counter + aim->outcome;
        bool hard = stage == STAGE_ARITHMETIC && aim->frontier &&
                    search_attempt(search, search_key(stage, counter), CERTAIN_EFFORTS);
        goal.effort = hard ? EFFORT_HIGH : EFFORT_NORMAL;
        goal.max_length =
            MIN(search->options->executor.max_input,
                search->log.input.size + (aim->frontier ? MAX_GROWTH : MAX_GROWTH_ELSEWHERE));
        Patch patches[GOAL_MAX_PATCHES];
        size_t count = stage == STAGE_OPERANDS
                           ? operands_solve(&search->log, &goal, patches)
                           : arithmetic_solve(&search->log, &goal, &search->rng, patches);
        aim->solved = count;
        for (size_t n = 0; n < (aim->frontier ? count : MIN(count, 2)); n++) {

            patch_apply(&patches[n], buffer_bytes(&search->log.input), &search->candidate);
            try_candidate(turning);
            if (n == 0) {
                add_lead(turning, aim->compare);
                add_retry(turning, aim);
            }
            if (n == 0 && patch_overwrite(&patches[0], buffer_bytes(&search->log.input)))
                search_try(search, &patches[0]);
        }
    }
}

/* A count of matches over a whole loop rises by buckets, which single patches do not cross. */
static void try_all_passes(CompareFlip *turning) {
    Search *search = turning->search;
    const MirageCompare *compares = search->log.compares.items;
    for (size_t i = 0; i < search->log.compares.count; i++) {
        const Site *site = site_of(search, &compares[i]);
        if (compares[i].occurrence != 2 || compares[i].hoisted || !site_is_equality(site) ||
            !search_attempt(search, search_key(~compares[i].site, compares[i].context), 2))
            continue;
        Patch all;
        patch_clear(&all);
        for (size_t n = 0; n < search->log.compares.count; n++) {
            if (compares[n].site != compares[i].site || compares[n].hoisted ||
                compares[n].outcome == site_equal_outcome(site))
                continue;
            Goal goal =
                goal_of_compare(&search->runner.program, &compares[n], site_equal_outcome(site));
            Patch patches[GOAL_MAX_PATCHES];
            if (search_solve(search, &goal, patches) && !patches[0].resizes)
                patch_merge(&all, &patches[0]);
        }
        if (all.edit_count > 1)
            search_try(search, &all);
    }
}

static void turn(CompareFlip *turning) {
    Search *search = turning->search;
    if (!search_has(search, STAGE_OPERANDS) && !search_has(search, STAGE_ARITHMETIC))
        return;
    choose_aims(turning);
    if (search_has(search, STAGE_LENGTHS))
        length_fields_of_whole(&search->log, &search->runner.program, &turning->totals);
    for (unsigned checksums = 0; checksums <= turning->scope.sealed; checksums++) {
        solve_aims(turning, STAGE_OPERANDS, checksums);
        if (!checksums && !turning->lead && turning->scope.elsewhere &&
            search_has(search, STAGE_OPERANDS))
            try_all_passes(turning);
        solve_aims(turning, STAGE_ARITHMETIC, checksums);
    }
    if (search_has(search, STAGE_LENGTHS)) {
        runner_switch(&search->runner, STAGE_LENGTHS, search_lane(search, turning->scope.sealed));
        for (size_t i = 0; i < turning->aims.count; i++)
            if (turning->aims.items[i].frontier)
                try_stretched(turning, &turning->aims.items[i]);
    }
    free(turning->aims.items);
}

void turn_compares(Search *search, Scope scope) {
    turn(&(CompareFlip){.search = search, .scope = scope});
}

void follow_lead(Search *search) {
    PartialMatch lead = search->leads.items[--search->leads.count];
    size_t waiting = search->leads.count;
    Bytes input = buffer_bytes(&lead.input);
    bool wanted = lead.site != NO_SITE || lead.fails ||
                  coverage_is_open(search->runner.coverage, lead.awaited);
    if (wanted &&
        (lead.sealed ? search_taint_forced(search, input) : search_taint(search, input, false)))
        turn(&(CompareFlip){
            .search = search, .scope = {lead.sealed, true, GOALS_ALONG_WORD}, .lead = &lead});

    /* No coverage shows that a word has grown, but it is progress all the same. */
    if (search->leads.count > waiting && lead.site != NO_SITE)
        search->runner.reward += FEATURE_REWARD;

    /* A word that goes no further is whole, and may fit better elsewhere. */
    Bytes word = {lead.input.data + lead.matched.first, lead.matched.last - lead.matched.first + 1};
    if (search->leads.count == waiting && word.size > 2 && word.size <= MAX_WORD &&
        search_has(search, STAGE_TOKENS))
        dictionary_add(search->learnt, word);
    buffer_free(&lead.input);
}
