#include "campaign/totals.h"

#include "base/clock.h"
#include "base/text.h"

_Static_assert(MAX_TECHNIQUES <= STATUS_MAX_STAGES, "every stage has a place in the status");

static double seconds(uint64_t nanos) {
    return (double)nanos / (double)NANOS_PER_SECOND;
}

Status totals_begin(const Status *earlier) {
    Status status = {.seeded = true,
                     .seeds_run = UINT64_MAX,
                     .seconds = earlier->seconds,
                     .last_find_seconds = earlier->last_find_seconds,
                     .runs = earlier->runs,
                     .check_runs = earlier->check_runs,
                     .findings = earlier->findings,
                     .findings_unconfirmed = earlier->findings_unconfirmed,
                     .transplants_tried = earlier->transplants_tried,
                     .transplants_won = earlier->transplants_won,
                     .phantom_runs = earlier->phantom_runs,
                     .phantom_faulted_runs = earlier->phantom_faulted_runs,
                     .taint_runs = earlier->taint_runs,
                     .taint_seconds = earlier->taint_seconds};
    for (size_t i = 0; i < technique_count(); i++)
        if (!technique_at(i).no_account)
            status_stage(&status, technique_at(i).name);
    for (size_t i = 0; i < earlier->stage_count; i++) {
        StageStatus *stage = status_stage(&status, earlier->stages[i].name);
        if (stage)
            *stage = earlier->stages[i];
    }
    return status;
}

/* One worker's fallback speaks for all. */
static void add_executor(Status *status, const WorkerStats *worker) {
    if (!worker->executor || status->fallback_reason[0])
        return;
    text_copy_line(status->executor, sizeof status->executor, worker->executor);
    text_copy_line(status->fallback_reason, sizeof status->fallback_reason,
                   worker->fallback_reason);
}

void totals_add(Status *status, const WorkerStats *worker) {
    add_executor(status, worker);
    status->seeded &= worker->seeded;
    status->seeds_run = MIN(status->seeds_run, worker->seeds_run);
    status->runs += worker->runner.runs;
    status->memory_restarts += worker->outgrown;
    status->phantom_runs += worker->runner.phantom_runs;
    status->phantom_faulted_runs += worker->runner.phantom_faulted_runs;
    status->taint_runs += worker->runner.taint_runs;
    status->taint_seconds += seconds(worker->runner.taint_nanos);

    /* Workers share their entries, so the one that has seen most has seen nearly all. */
    status->edges = MAX(status->edges, worker->edges);
    status->edges_total = MAX(status->edges_total, worker->edges_total);
    status->edges_unstable = MAX(status->edges_unstable, worker->edges_unstable);
    status->sites = MAX(status->sites, worker->sites);
    status->sites_hoisted = MAX(status->sites_hoisted, worker->sites_hoisted);
    status->donors = MAX(status->donors, worker->donors);
    status->transplants_tried += worker->transplants.tried;
    status->transplants_won += worker->transplants.won;
    status->timeout_ms = MAX(status->timeout_ms, worker->timeout_ms);

    for (size_t i = 0; i < worker->runner.stage_count; i++) {
        const StageStats *own = &worker->runner.stages[i];
        StageStatus *stage = status_stage(status, own->account);
        if (!stage)
            continue;
        stage->runs += own->runs;
        stage->seconds += seconds(own->nanos);
        stage->finds += own->finds;
        stage->new_edges += own->new_edges;
    }
}
