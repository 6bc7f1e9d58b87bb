/* The source's half of MirageFuzz's Algorithm 2: for an entry that reaches the frontier, asks for
 * the donors of its open outcomes and tries their bytes in it. */
#include "stages/mutation_turn.h"
#include "stages/reverse_transplant.h"

#include <string.h>

/* Entries in which a donor is tried before it is given up. */
#define MAX_ATTEMPTS 4U
#define MAX_REQUESTS 32U
#define MAX_NEST 16U
/* Occurrences of a site in the entry that are tried, besides the last. */
#define MAX_OCCURRENCES 4U
#define MAX_HOLDER_DRAWS 32U

/* An open outcome that has a donor, and the conditions nested behind it that lead furthest. */
typedef struct DonorRequest {
    uint32_t counters[MAX_NEST];
    size_t count;
} DonorRequest;

typedef struct Transplant {
    const Entry *entry;
    DonorRequest requests[MAX_REQUESTS];
    size_t request_count;
    uint32_t sites[MAX_REQUESTS * MAX_NEST];
    size_t site_count;
} Transplant;

static uint32_t site_number(const Search *search, uint32_t counter) {
    return search->runner.program.counters.items[counter].site;
}

/* The donor at a reached site that has had the fewest attempts. */
static Approach *choose_donor(Search *search) {
    const Donors *donors = search->runner.donors;
    size_t count = donors_place_count(donors);
    size_t start = rng_below(&search->rng, count);
    Approach *best = NULL;
    for (size_t i = 0; i < count && !(best && best->attempts == 0); i++) {
        Approach *place = donors_place(donors, (start + i) % count);
        if (place->score == MIRAGE_TAKEN && (!best || place->attempts < best->attempts) &&
            coverage_reaches(search->runner.coverage, site_number(search, place->counter)) &&
            search_owns(search, site_number(search, place->counter)))
            best = place;
    }
    return best;
}

/* The champion of one of the site's outcomes first, and later any entry that gets there. */
static const Entry *choose_entry(Search *search, const Approach *donor) {
    Corpus *corpus = search->runner.corpus;
    const Site *site = program_site_of(&search->runner.program, donor->counter);
    for (unsigned draw = 0; donor->attempts && draw < MAX_HOLDER_DRAWS; draw++) {
        const Entry *entry = corpus_entry(corpus, rng_below(&search->rng, corpus_size(corpus)));
        if (corpus_hits(corpus, entry, site->counter, site->counter + site->outcomes))
            return entry;
    }
    size_t start = rng_below(&search->rng, site->outcomes);
    for (uint32_t i = 0; i < site->outcomes; i++) {
        const Title *title = corpus_title(corpus, site->counter + (start + i) % site->outcomes);
        if (title)
            return title->champion;
    }
    return NULL;
}

/* The open outcome that can follow `counter` and has the most behind it. Returns false if none has.
 */
static bool deeper(Search *search, uint32_t *counter) {
    const Program *program = &search->runner.program;
    const Counter *from = &program->counters.items[*counter];
    unsigned most = 0;
    for (unsigned n = 0; n < from->successors; n++) {
        uint32_t next = program->links.items[from->link + n];
        if (site_number(search, next) == NO_SITE ||
            !coverage_is_open(search->runner.coverage, next))
            continue;
        /* Between outcomes with as much behind them, the one that chance does not take. */
        const Site *site = program_site_of(program, next);
        bool rare = site_is_equality(site) && next - site->counter == site_equal_outcome(site);
        unsigned behind = 2 * coverage_behind(search->runner.coverage, next) + rare;
        if (behind > most) {
            most = behind;
            *counter = next;
        }
    }
    return most;
}

static void add_request(Search *search, Transplant *transplant, uint32_t counter) {
    DonorRequest *request = &transplant->requests[transplant->request_count++];
    request->count = 0;
    for (unsigned depth = 0; depth < MAX_NEST; depth++) {
        if (donors_find(search->runner.donors, counter)) {
            request->counters[request->count++] = counter;
            transplant->sites[transplant->site_count++] = site_number(search, counter);
        }
        if (!deeper(search, &counter))
            break;
    }
}

static void gather_requests(Search *search, Transplant *transplant, uint32_t first) {
    Runner *runner = &search->runner;
    add_request(search, transplant, first);
    Trace trace = corpus_trace(runner->corpus, transplant->entry);
    const Site *previous = NULL;
    for (size_t i = 0; i < trace.size; i++) {
        const Site *site = program_site_of(&runner->program, hit_counter(trace.hits[i]));
        if (!site || site == previous)
            continue;
        previous = site;
        for (uint32_t counter = site->counter; counter < site->counter + site->outcomes;
             counter++) {
            const Approach *donor = donors_find(runner->donors, counter);
            if (donor && counter != first && donor->attempts < MAX_ATTEMPTS / 2 &&
                transplant->request_count < MAX_REQUESTS)
                add_request(search, transplant, counter);
        }
    }
}

static DonorBytes *donor_bytes_of(Search *search, const Approach *donor) {
    size_t index = (size_t)(donor - donors_place(search->runner.donors, 0));
    LIST_RESERVE(&search->grafts, index + 1);
    return &search->grafts.items[index];
}

/* Taints a donor, once, for the bytes with which it took its outcome. */
static void take_graft(Search *search, uint32_t counter) {
    Approach *donor = donors_find(search->runner.donors, counter);
    if (!donor || donor->aimed)
        return;
    donor->aimed = true;
    uint32_t number = site_number(search, counter);
    DonorBytes *graft = donor_bytes_of(search, donor);
    *graft = (DonorBytes){0};
    /* The runs that are still queued may cover the outcome, which frees its donor. */
    runner_run(&search->runner, 0);
    if (!coverage_is_open(search->runner.coverage, counter) ||
        !search_taint_hoisted(search, donor->input, &number, 1))
        return;
    const Site *site = &search->runner.program.sites.items[number];
    for (size_t i = 0; i < search->log.compares.count; i++) {
        const MirageCompare *compare = &search->log.compares.items[i];
        if (compare->site == number && site->counter + compare->outcome == counter &&
            donor_bytes_take(&search->log, compare, site->kind, graft))
            return;
    }
    /* No byte is behind this condition. */
    bool steers = search_has(search, STAGE_OPERANDS);
    donors_dismiss(search->runner.donors, donor, steers);
    if (steers)
        steer_donor(search, counter);
}

/* The patches that put the donor of `counter` into one compare of the entry's log. */
static size_t place(Search *search, uint32_t counter, const MirageCompare *compare,
                    Patch *patches) {
    const Approach *donor = donors_find(search->runner.donors, counter);
    const Site *site = &search->runner.program.sites.items[compare->site];
    if (!donor || !donor->aimed || site->counter + compare->outcome == counter)
        return 0;
    return donor_bytes_place(donor_bytes_of(search, donor), &search->log, compare, site->kind,
                             patches);
}

/* The entry does not reach the inner conditions, but their hoisted copies tell where their bytes
 * are. In a loop, those of the same pass were evaluated just before the outer condition. */
static void try_nest(Search *search, const DonorRequest *request, size_t outer, Patch *nest) {
    const MirageCompare *compares = search->log.compares.items;
    for (size_t depth = 1; depth < request->count; depth++) {
        uint32_t site = site_number(search, request->counters[depth]);
        size_t at = outer;
        while (at && compares[at - 1].site != site)
            at--;
        Patch patches[GRAFT_MAX_PATCHES];
        if (at && place(search, request->counters[depth], &compares[at - 1], patches) &&
            patch_merge(nest, &patches[0]))
            search_try(search, nest);
    }
}

static void try_request(Search *search, const DonorRequest *request) {
    uint32_t site = site_number(search, request->counters[0]);
    const MirageCompare *compares = search->log.compares.items;
    size_t last = 0;
    for (size_t i = 0; i < search->log.compares.count; i++)
        last = compares[i].site == site && !compares[i].hoisted ? i : last;
    unsigned tried = 0;
    for (size_t i = 0; i < search->log.compares.count; i++) {
        if (compares[i].site != site || compares[i].hoisted ||
            (tried >= MAX_OCCURRENCES && i != last))
            continue;
        Patch patches[GRAFT_MAX_PATCHES];
        size_t count = place(search, request->counters[0], &compares[i], patches);
        for (size_t n = 0; n < count; n++)
            search_try(search, &patches[n]);
        if (count)
            try_nest(search, request, i, &patches[0]);
        tried += count > 0;
    }
}

/* Without taint, nothing tells where a donor's bytes are or belong. */
static Recipe splice(Search *search, const Turn *turn, Mutant *mutant) {
    const Bytes *donor = turn->detail;
    size_t common = MIN(mutant->size, donor->size);
    if (common) {
        size_t size = rng_one_in(&search->rng, 2) ? mutate_length(&search->rng, common)
                                                  : 1 + rng_below(&search->rng, common);
        size_t from = rng_below(&search->rng, donor->size - size + 1);
        bool aligned = from + size <= mutant->size && rng_one_in(&search->rng, 2);
        memcpy(mutant->data + (aligned ? from : rng_below(&search->rng, mutant->size - size + 1)),
               donor->data + from, size);
    }
    return (Recipe){0};
}

static void count_attempt(Search *search, uint32_t counter) {
    Approach *donor = donors_find(search->runner.donors, counter);
    if (donor && ++donor->attempts == MAX_ATTEMPTS)
        donors_dismiss(search->runner.donors, donor, true);
}

bool transplant_stage(Search *search) {
    Runner *runner = &search->runner;

    const Approach *donor = choose_donor(search);
    Transplant transplant = {.entry = donor ? choose_entry(search, donor) : NULL};
    if (!transplant.entry)
        return false;
    uint32_t first = donor->counter;
    if (!search_has(search, STAGE_TAINT)) {
        Bytes bytes = donor->input;
        Turn turn = {.input = transplant.entry->input,
                     .nanos = transplant.entry->nanos,
                     .mutation = splice,
                     .detail = &bytes};
        turn_take(search, &turn);
        count_attempt(search, first);
        return true;
    }

    gather_requests(search, &transplant, first);
    for (size_t i = 0; i < transplant.request_count; i++)
        for (size_t depth = 0; depth < transplant.requests[i].count; depth++)
            take_graft(search, transplant.requests[i].counters[depth]);
    size_t kept = 0;
    for (size_t i = 0; i < transplant.request_count; i++)
        if (donors_find(runner->donors, transplant.requests[i].counters[0]))
            transplant.requests[kept++] = transplant.requests[i];
    transplant.request_count = kept;
    const TaintSummary *insight = search_notes(search, transplant.entry)->insight;
    runner_switch(runner, STAGE_TRANSPLANT, search_lane(search, insight && insight->sealed));
    if (kept && search_taint_hoisted(search, transplant.entry->input, transplant.sites,
                                     transplant.site_count))
        for (size_t i = 0; i < transplant.request_count; i++)
            try_request(search, &transplant.requests[i]);
    runner_run(runner, 0);
    for (size_t i = 0; i < transplant.request_count; i++)
        count_attempt(search, transplant.requests[i].counters[0]);
    runner->stats.transplants_tried += transplant.request_count;
    for (size_t i = 0; i < transplant.request_count; i++)
        runner->stats.transplants_won +=
            !coverage_is_open(runner->coverage, transplant.requests[i].counters[0]);
    return true;
}
