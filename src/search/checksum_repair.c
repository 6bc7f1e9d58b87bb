#include "search/checksum_repair.h"

#include "base/budget.h"
#include "solve/descent.h"
#include "structure/checksums.h"

/* Each round mends one more level of sums that cover sums. */
#define MAX_ROUNDS 8U
#define MAX_PROBED_SITES 4U
#define MAX_BALANCING_RUNS 96U
/* A probe takes about this many taint runs, and most find nothing. After a first allowance they get
 * a small part of the time, so one on a slow entry waits for a faster entry or a longer campaign.
 */
#define RUNS_PER_PROBE 6U
#define FIRST_PROBING_NANOS UINT64_C(50000000)
#define PROBING_THOUSANDTHS 25U

struct ChecksumRepair {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    Rng *rng;
    Checksums *checksums;
    BufferList unrepaired; /* what looked new in forced runs */
    Budget probing;
    uint64_t started; /* by the runner's clock */
    Buffer candidate;
};

ChecksumRepair *checksum_repair_new(Runner *runner, Rng *rng) {
    ChecksumRepair repair = {.runner = runner,
                             .program = runner_program(runner),
                             .log = runner_log(runner),
                             .rng = rng,
                             .checksums = checksums_new(),
                             .probing = {FIRST_PROBING_NANOS, PROBING_THOUSANDTHS},
                             .started = runner_now(runner)};
    return memory_copy(&repair, sizeof repair);
}

void checksum_repair_free(ChecksumRepair *repair) {
    checksums_free(repair->checksums);
    buffer_list_free(&repair->unrepaired);
    buffer_free(&repair->candidate);
    free(repair);
}

static RunPlan forcing(const ChecksumRepair *repair) {
    RunPlan plan = {.control = MIRAGE_FORCE};
    plan.sites = checksums_sites(repair->checksums, &plan.site_count);
    return plan;
}

bool checksum_repair_knows_any(const ChecksumRepair *repair) {
    return forcing(repair).site_count;
}

bool checksum_repair_knows(const ChecksumRepair *repair, uint32_t site) {
    return checksums_has(repair->checksums, site);
}

RunPlan checksum_repair_plan(ChecksumRepair *repair, const char *account, bool checksummed) {
    RunPlan plan = forcing(repair);
    if (!checksummed || !plan.site_count)
        return (RunPlan){.account = account};
    plan.account = account;
    plan.variant = MIRAGE_PHANTOM;
    plan.unconfirmed = &repair->unrepaired;
    return plan;
}

bool checksum_repair_taint(ChecksumRepair *repair, Bytes input) {
    return runner_taint(repair->runner, input, forcing(repair));
}

/* Each change must give another sum: a count of bytes that were read, say, just falls to 0. The
 * runner's log is that of `input`, and is overwritten. */
static bool is_checksum(ChecksumRepair *repair, Bytes input, const SumProbe *probe) {
    OperandValues samples[1 + PROBES_AS_PROOF];
    size_t count = operand_values_find(repair->log, repair->program, probe->site, probe->occurrence,
                                       &samples[0]);
    for (size_t i = 0; count && i < probe->offset_count && count < COUNT_OF(samples); i++) {
        buffer_assign(&repair->candidate, input);
        repair->candidate.data[probe->offsets[i]] ^= 1U << i % 4;
        runner_seal(repair->runner, &repair->candidate);
        bool proves = checksum_repair_taint(repair, buffer_bytes(&repair->candidate)) &&
                      operand_values_find(repair->log, repair->program, probe->site,
                                          probe->occurrence, &samples[count]);
        for (size_t earlier = 0; proves && earlier < count; earlier++)
            proves = operand_values_sides_changed(&samples[earlier], &samples[count]) ==
                     1U << probe->computed;
        count += proves;
    }
    return count == COUNT_OF(samples);
}

static bool can_afford_probe(const ChecksumRepair *repair, uint64_t nanos) {
    return budget_left(repair->probing, runner_now(repair->runner) - repair->started) >=
           (int64_t)(nanos * RUNS_PER_PROBE);
}

bool checksum_repair_detect(ChecksumRepair *repair, Bytes input, uint64_t nanos) {
    Runner *runner = repair->runner;
    SumProbe probe;
    for (unsigned probed = 0;
         probed < MAX_PROBED_SITES && can_afford_probe(repair, nanos) &&
         checksums_propose(repair->checksums, repair->log, repair->program, &probe);
         probed++) {
        runner_use(runner, (RunPlan){.account = "checksums"});
        uint64_t start = runner_now(runner);
        if (is_checksum(repair, input, &probe))
            checksums_accept(repair->checksums, probe.site);
        runner_taint(repair->runner, input, (RunPlan){0});
        budget_spend(&repair->probing, runner_now(runner) - start);
    }
    return checksums_passed(repair->checksums, repair->log, repair->program);
}

bool checksum_repair_is_needed(const ChecksumRepair *repair) {
    return checksums_passed(repair->checksums, repair->log, repair->program) ||
           checksums_broken(repair->checksums, repair->log, repair->program);
}

void checksum_repair_add(ChecksumRepair *repair, Bytes input) {
    buffer_list_add(&repair->unrepaired, input);
}

typedef struct Balancing {
    ChecksumRepair *repair;
    uint32_t site, occurrence;
    unsigned runs;
} Balancing;

static DescentRun observe(void *context, Bytes input, OperandValues *values) {
    Balancing *balancing = context;
    if (balancing->runs++ >= MAX_BALANCING_RUNS || !checksum_repair_taint(balancing->repair, input))
        return DESCENT_OUT_OF_RUNS;
    return operand_values_find(balancing->repair->log, balancing->repair->program, balancing->site,
                               balancing->occurrence, values)
               ? DESCENT_REACHED
               : DESCENT_MISSED;
}

/* Makes a sum come out as its constant, through bytes that nothing else reads. */
static bool balance(ChecksumRepair *repair, const MirageCompare *sum, Buffer *input) {
    const Program *program = repair->program;
    const Site *site = &program->sites.items[sum->site];
    size_t width = site->bits > 8 ? 2 : 1;
    uint32_t first = 0;
    if (!(site->flags & MIRAGE_SITE_CONSTANT) ||
        !checksums_spare_bytes(repair->log, program, sum, width, &first))
        return false;
    Balancing balancing = {repair, sum->site, sum->occurrence, 0};
    Descent descent = {
        site, site_equal_outcome(site), (uint32_t[]){first, first + 1}, width, observe, &balancing};
    return descent_solve(&descent, input);
}

void checksum_repair_mend(ChecksumRepair *repair, Buffer *input) {
    const Program *program = repair->program;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        if (!checksum_repair_taint(repair, buffer_bytes(input)))
            return;
        const MirageCompare *broken = checksums_broken(repair->checksums, repair->log, program);
        Patch patch;
        if (broken && checksums_patch(repair->checksums, repair->log, program, repair->rng, &patch))
            patch_apply(&patch, buffer_bytes(&repair->log->input), input);
        else if (!broken || !balance(repair, broken, input))
            break;
        runner_seal(repair->runner, input);
    }
    checksums_review(repair->checksums, repair->log, program);
    runner_add(repair->runner, buffer_bytes(input));
}

void checksum_repair_run(ChecksumRepair *repair) {
    Runner *runner = repair->runner;
    for (size_t i = 0; i < repair->unrepaired.count; i++) {
        runner_use(runner, (RunPlan){.account = "checksums"});
        checksum_repair_mend(repair, &repair->unrepaired.items[i]);
    }
    buffer_list_free(&repair->unrepaired);
    runner_run(runner, 0);
}
