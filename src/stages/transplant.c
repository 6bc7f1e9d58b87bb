/* The source's half of MirageFuzz's Algorithm 2: for an entry that reaches the frontier, asks for
 * the donors of its open outcomes and tries their bytes in it. */
#include "base/clock.h"
#include "cluster/team.h"
#include "search/checksum_repair.h"
#include "search/mutation_engine.h"
#include "search/notes.h"
#include "search/reverse_transplant.h"
#include "solve/donor_bytes.h"
#include "stages/stage.h"

#include <string.h>

/* Entries in which a donor is tried before it is given up. */
#define MAX_ATTEMPTS 4U
#define MAX_REQUESTS 32U
#define MAX_NEST 16U
/* Occurrences of a site in the entry that are tried, besides the last. */
#define MAX_OCCURRENCES 4U
#define MAX_HOLDER_DRAWS 32U
/* Each new donor needs a taint run. Those that do not fit this time wait for another turn. */
#define DONORS_NANOS (20 * NANOS_PER_MILLI)

typedef struct TransplantStage {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    Rng *rng;
    Notes *notes;
    MutationEngine *engine;
    ChecksumRepair *checksums;
    Team *team;
    SolverSet solvers;
    bool taints, reverses, lengths;
    LIST(DonorBytes) donor_bytes; /* by the donor's place */
    Buffer candidate;
} TransplantStage;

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

static uint32_t site_number(const TransplantStage *stage, uint32_t counter) {
    return stage->program->counters.items[counter].site;
}

/* The donor at a reached site that has had the fewest attempts. */
static ClosestInput *choose_donor(TransplantStage *stage) {
    const Donors *donors = runner_donors(stage->runner);
    size_t count = donors_place_count(donors);
    size_t start = rng_below(stage->rng, count);
    ClosestInput *best = NULL;
    for (size_t i = 0; i < count && !(best && best->attempts == 0); i++) {
        ClosestInput *place = donors_place(donors, (start + i) % count);
        if (place->score == MIRAGE_TAKEN && (!best || place->attempts < best->attempts) &&
            coverage_reaches(runner_coverage(stage->runner), site_number(stage, place->counter)) &&
            team_owns(stage->team, site_number(stage, place->counter)))
            best = place;
    }
    return best;
}

/* The best entry of one of the site's outcomes first, and later any entry that gets there. */
static const Entry *choose_entry(TransplantStage *stage, const ClosestInput *donor) {
    Corpus *corpus = runner_corpus(stage->runner);
    const Site *site = program_site_of(stage->program, donor->counter);
    for (unsigned draw = 0; donor->attempts && draw < MAX_HOLDER_DRAWS; draw++) {
        const Entry *entry = corpus_draw(corpus, stage->rng);
        if (corpus_hits(corpus, entry, site->counter, site->counter + site->outcomes))
            return entry;
    }
    size_t start = rng_below(stage->rng, site->outcomes);
    for (uint32_t i = 0; i < site->outcomes; i++) {
        const Feature *feature =
            corpus_feature(corpus, site->counter + (start + i) % site->outcomes);
        if (feature)
            return feature->best;
    }
    return NULL;
}

/* The open outcome that can follow `counter` and has the most behind it. Returns false if none has.
 */
static bool deeper(TransplantStage *stage, uint32_t *counter) {
    const Program *program = stage->program;
    const Counter *from = &program->counters.items[*counter];
    unsigned most = 0;
    for (unsigned n = 0; n < from->successors; n++) {
        uint32_t next = program->links.items[from->link + n];
        if (site_number(stage, next) == NO_SITE ||
            !coverage_is_open(runner_coverage(stage->runner), next))
            continue;
        /* Between outcomes with as much behind them, the one that chance does not take. */
        const Site *site = program_site_of(program, next);
        bool rare = site_is_equality(site) && next - site->counter == site_equal_outcome(site);
        unsigned behind = 2 * coverage_worth(runner_coverage(stage->runner), next) + rare;
        if (behind > most) {
            most = behind;
            *counter = next;
        }
    }
    return most;
}

static void add_request(TransplantStage *stage, Transplant *transplant, uint32_t counter) {
    DonorRequest *request = &transplant->requests[transplant->request_count++];
    request->count = 0;
    for (unsigned depth = 0; depth < MAX_NEST; depth++) {
        if (donors_find(runner_donors(stage->runner), counter)) {
            request->counters[request->count++] = counter;
            transplant->sites[transplant->site_count++] = site_number(stage, counter);
        }
        if (!deeper(stage, &counter))
            break;
    }
}

static void gather_requests(TransplantStage *stage, Transplant *transplant, uint32_t first) {
    add_request(stage, transplant, first);
    Trace trace = corpus_trace(runner_corpus(stage->runner), transplant->entry);
    const Site *previous = NULL;
    for (size_t i = 0; i < trace.size; i++) {
        const Site *site = program_site_of(stage->program, hit_counter(trace.hits[i]));
        if (!site || site == previous)
            continue;
        previous = site;
        for (uint32_t counter = site->counter; counter < site->counter + site->outcomes;
             counter++) {
            const ClosestInput *donor = donors_find(runner_donors(stage->runner), counter);
            if (donor && counter != first && donor->attempts < MAX_ATTEMPTS / 2 &&
                transplant->request_count < MAX_REQUESTS)
                add_request(stage, transplant, counter);
        }
    }
}

static DonorBytes *donor_bytes_of(TransplantStage *stage, const ClosestInput *donor) {
    size_t index = (size_t)(donor - donors_place(runner_donors(stage->runner), 0));
    LIST_RESERVE(&stage->donor_bytes, index + 1);
    return &stage->donor_bytes.items[index];
}

/* Taints a donor, once, for the bytes with which it took its outcome. */
static void take_donor_bytes(TransplantStage *stage, uint32_t counter) {
    ClosestInput *donor = donors_find(runner_donors(stage->runner), counter);
    if (!donor || donor->aimed)
        return;
    donor->aimed = true;
    uint32_t number = site_number(stage, counter);
    DonorBytes *bytes = donor_bytes_of(stage, donor);
    *bytes = (DonorBytes){0};
    /* The runs that are still queued may cover the outcome, which frees its donor. */
    runner_run(stage->runner, 0);
    if (!coverage_is_open(runner_coverage(stage->runner), counter) ||
        !runner_taint(stage->runner, donor->input, run_plan_log_hoisted(&number, 1)))
        return;
    const Site *site = &stage->program->sites.items[number];
    for (size_t i = 0; i < stage->log->compares.count; i++) {
        const MirageCompare *compare = &stage->log->compares.items[i];
        if (compare->site == number && site->counter + compare->outcome == counter &&
            donor_bytes_take(stage->log, compare, site->kind, bytes))
            return;
    }
    /* No byte is behind this condition. */
    donors_dismiss(runner_donors(stage->runner), donor, stage->reverses);
    if (stage->reverses)
        reverse_transplant(stage->runner, counter, stage->solvers, stage->lengths, stage->rng);
}

/* The patches that put the donor of `counter` into one compare of the entry's log. */
static size_t place(TransplantStage *stage, uint32_t counter, const MirageCompare *compare,
                    Patch *patches) {
    const ClosestInput *donor = donors_find(runner_donors(stage->runner), counter);
    const Site *site = &stage->program->sites.items[compare->site];
    if (!donor || !donor->aimed || site->counter + compare->outcome == counter)
        return 0;
    return donor_bytes_place(donor_bytes_of(stage, donor), stage->log, compare, site->kind,
                             patches);
}

static void try_patch(TransplantStage *stage, const Patch *patch) {
    patch_apply(patch, buffer_bytes(&stage->log->input), &stage->candidate);
    runner_propose(stage->runner, buffer_bytes(&stage->candidate));
}

/* The entry does not reach the inner conditions, but their hoisted copies tell where their bytes
 * are. In a loop, those of the same pass were evaluated just before the outer condition. */
static void try_nest(TransplantStage *stage, const DonorRequest *request, size_t outer,
                     Patch *nest) {
    const MirageCompare *compares = stage->log->compares.items;
    for (size_t depth = 1; depth < request->count; depth++) {
        uint32_t site = site_number(stage, request->counters[depth]);
        size_t at = outer;
        while (at && compares[at - 1].site != site)
            at--;
        Patch patches[DONOR_BYTES_MAX_PATCHES];
        if (at && place(stage, request->counters[depth], &compares[at - 1], patches) &&
            patch_merge(nest, &patches[0]))
            try_patch(stage, nest);
    }
}

static void try_request(TransplantStage *stage, const DonorRequest *request) {
    uint32_t site = site_number(stage, request->counters[0]);
    const MirageCompare *compares = stage->log->compares.items;
    size_t last = 0;
    for (size_t i = 0; i < stage->log->compares.count; i++)
        last = compares[i].site == site && !compares[i].hoisted ? i : last;
    unsigned tried = 0;
    for (size_t i = 0; i < stage->log->compares.count; i++) {
        if (compares[i].site != site || compares[i].hoisted ||
            (tried >= MAX_OCCURRENCES && i != last))
            continue;
        Patch patches[DONOR_BYTES_MAX_PATCHES];
        size_t count = place(stage, request->counters[0], &compares[i], patches);
        for (size_t n = 0; n < count; n++)
            try_patch(stage, &patches[n]);
        if (count)
            try_nest(stage, request, i, &patches[0]);
        tried += count > 0;
    }
}

/* Without taint, nothing tells where a donor's bytes are or belong. */
static Recipe splice(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    (void)havoc;
    const Bytes *donor = turn->detail;
    size_t common = MIN(mutant->size, donor->size);
    if (common) {
        size_t size =
            rng_one_in(rng, 2) ? mutant_draw_length(rng, common) : 1 + rng_below(rng, common);
        size_t from = rng_below(rng, donor->size - size + 1);
        bool aligned = from + size <= mutant->size && rng_one_in(rng, 2);
        memcpy(mutant->data + (aligned ? from : rng_below(rng, mutant->size - size + 1)),
               donor->data + from, size);
    }
    return (Recipe){0};
}

static void count_attempt(TransplantStage *stage, uint32_t counter) {
    ClosestInput *donor = donors_find(runner_donors(stage->runner), counter);
    if (donor && ++donor->attempts == MAX_ATTEMPTS)
        donors_dismiss(runner_donors(stage->runner), donor, true);
}

static bool take_turn(void *self) {
    TransplantStage *stage = self;
    Runner *runner = stage->runner;
    const ClosestInput *donor = choose_donor(stage);
    Transplant transplant = {.entry = donor ? choose_entry(stage, donor) : NULL};
    if (!transplant.entry)
        return false;
    uint32_t first = donor->counter;
    if (!stage->taints) {
        Bytes bytes = donor->input;
        MutationTurn turn = {.input = transplant.entry->input,
                             .nanos = transplant.entry->nanos,
                             .mutation = splice,
                             .detail = &bytes};
        mutation_engine_run(stage->engine, &turn);
        count_attempt(stage, first);
        return true;
    }

    gather_requests(stage, &transplant, first);
    size_t taken = 0, kept = 0;
    for (uint64_t end = runner_now(runner) + DONORS_NANOS;
         taken < transplant.request_count && (!taken || runner_now(runner) < end); taken++)
        for (size_t depth = 0; depth < transplant.requests[taken].count; depth++)
            take_donor_bytes(stage, transplant.requests[taken].counters[depth]);
    for (size_t i = 0; i < taken; i++)
        if (donors_find(runner_donors(stage->runner), transplant.requests[i].counters[0]))
            transplant.requests[kept++] = transplant.requests[i];
    transplant.request_count = kept;
    runner_use(runner, checksum_repair_plan(stage->checksums, "transplant",
                                            notes_is_sealed(stage->notes, transplant.entry)));
    if (kept && runner_taint(stage->runner, transplant.entry->input,
                             run_plan_log_hoisted(transplant.sites, transplant.site_count)))
        for (size_t i = 0; i < transplant.request_count; i++)
            try_request(stage, &transplant.requests[i]);
    runner_run(runner, 0);
    for (size_t i = 0; i < transplant.request_count; i++)
        count_attempt(stage, transplant.requests[i].counters[0]);
    for (size_t i = 0; i < transplant.request_count; i++)
        donors_count_transplant(
            runner_donors(stage->runner),
            !coverage_is_open(runner_coverage(stage->runner), transplant.requests[i].counters[0]));
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    TransplantStage stage = {.runner = runner,
                             .program = runner_program(runner),
                             .log = runner_log(runner),
                             .rng = options->rng,
                             .notes = options->notes,
                             .engine = options->engine,
                             .checksums = options->checksums,
                             .team = options->team,
                             .solvers = options->solvers,
                             .taints = stage_is_on(options, "taint"),
                             .reverses = stage_is_on(options, "operands"),
                             .lengths = stage_is_on(options, "lengths")};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    TransplantStage *stage = self;
    free(stage->donor_bytes.items);
    buffer_free(&stage->candidate);
    free(stage);
}

const Stage transplant_stage = {.create = create, .turn = take_turn, .destroy = destroy};
