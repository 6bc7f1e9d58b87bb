/* Finds checksums by experiment, and repairs the inputs that looked new while those were passed by
 * force. */
#include "stages/search.h"

/* Each round mends one more level of sums that cover sums. */
#define MAX_ROUNDS 8U
#define MAX_PROBED_SITES 4U
#define MAX_BALANCING_RUNS 96U
/* A probe takes about this many taint runs, and most find nothing. After a first allowance they get
 * a small part of the time, so one on a slow entry waits for a faster entry or a longer campaign.
 */
#define RUNS_PER_PROBE 6U
#define FIRST_PROBING_NANOS UINT64_C(50000000)
#define PROBING_ONE_IN 40U

static void force_checksums(Search *search) {
    size_t count = 0;
    const uint32_t *sites = checksums_sites(search->checksums, &count);
    search->runner.forced.count = 0;
    for (size_t i = 0; i < count; i++)
        LIST_ADD(&search->runner.forced, sites[i]);
}

/* Each change must give another sum: a count of bytes that were read, say, just falls to 0. The
 * search's log is that of `input`, and is overwritten. */
static bool is_checksum(Search *search, Bytes input, const SumProbe *probe) {
    Reading readings[1 + PROBES_AS_PROOF];
    size_t count = search_read(search, probe->site, probe->occurrence, &readings[0]);
    for (size_t i = 0; count && i < probe->offset_count && count < COUNT_OF(readings); i++) {
        buffer_assign(&search->candidate, input);
        search->candidate.data[probe->offsets[i]] ^= 1U << i % 4;
        bool proves = search_taint_forced(search, buffer_bytes(&search->candidate)) &&
                      search_read(search, probe->site, probe->occurrence, &readings[count]);
        for (size_t earlier = 0; proves && earlier < count; earlier++)
            proves = reading_sides_changed(&readings[earlier], &readings[count]) ==
                     1U << probe->computed;
        count += proves;
    }
    return count == COUNT_OF(readings);
}

static bool can_afford_probe(const Search *search, uint64_t nanos) {
    return search->probing_nanos + nanos * RUNS_PER_PROBE <=
           FIRST_PROBING_NANOS + (runner_now(&search->runner) - search->started) / PROBING_ONE_IN;
}

bool find_checksums(Search *search, Bytes input, uint64_t nanos) {
    Runner *runner = &search->runner;
    SumProbe probe;
    for (unsigned probed = 0;
         probed < MAX_PROBED_SITES && can_afford_probe(search, nanos) &&
         checksums_propose(search->checksums, &search->log, &runner->program, &probe);
         probed++) {
        runner_switch(runner, STAGE_CHECKSUMS, LANE_SOURCE);
        uint64_t start = runner_now(runner);
        if (is_checksum(search, input, &probe))
            checksums_accept(search->checksums, probe.site);
        force_checksums(search);
        search_taint(search, input, false);
        search->probing_nanos += runner_now(runner) - start;
    }
    return checksums_passed(search->checksums, &search->log, &runner->program);
}

typedef struct Balancing {
    Search *search;
    uint32_t site, occurrence;
    unsigned runs;
} Balancing;

static Sight observe(void *context, Bytes input, Reading *reading) {
    Balancing *balancing = context;
    if (balancing->runs++ >= MAX_BALANCING_RUNS || !search_taint_forced(balancing->search, input))
        return SIGHT_SPENT;
    return search_read(balancing->search, balancing->site, balancing->occurrence, reading)
               ? SIGHT_READ
               : SIGHT_MISSED;
}

/* Makes a sum come out as its constant, through bytes that nothing else reads. */
static bool balance(Search *search, const MirageCompare *sum, Buffer *input) {
    const Program *program = &search->runner.program;
    const Site *site = &program->sites.items[sum->site];
    size_t width = site->bits > 8 ? 2 : 1;
    uint32_t first = 0;
    if (!(site->flags & MIRAGE_SITE_CONSTANT) ||
        !checksums_spare_bytes(&search->log, program, sum, width, &first))
        return false;
    Balancing balancing = {search, sum->site, sum->occurrence, 0};
    Descent descent = {
        site, site_equal_outcome(site), (uint32_t[]){first, first + 1}, width, observe, &balancing};
    return descent_solve(&descent, input);
}

static void repair(Search *search, Buffer *suspect) {
    const Program *program = &search->runner.program;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        if (!search_taint_forced(search, buffer_bytes(suspect)))
            return;
        const MirageCompare *broken = checksums_broken(search->checksums, &search->log, program);
        Patch patch;
        if (broken &&
            checksums_patch(search->checksums, &search->log, program, &search->rng, &patch))
            patch_apply(&patch, buffer_bytes(&search->log.input), suspect);
        else if (!broken || !balance(search, broken, suspect))
            break;
    }
    checksums_review(search->checksums, &search->log, program);
    force_checksums(search);
    runner_add(&search->runner, buffer_bytes(suspect));
}

void repair_suspects(Search *search) {
    Runner *runner = &search->runner;
    for (size_t i = 0; i < runner->suspects.count; i++) {
        runner_switch(runner, STAGE_CHECKSUMS, LANE_SOURCE);
        repair(search, &runner->suspects.items[i]);
        buffer_free(&runner->suspects.items[i]);
    }
    runner->suspects.count = 0;
    runner_run(runner, 0);
}
