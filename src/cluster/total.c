#include "cluster/total.h"

#include "base/map.h"

/* A forged figure may be as large as JSON allows. */
static void add(uint64_t *sum, uint64_t part) {
    *sum = MIN(*sum + part, (uint64_t)INT64_MAX);
}

uint64_t total_build(const HostList *hosts) {
    Map workers = {0}; /* by build */
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].status.running)
            *map_at(&workers, hosts->items[i].build) += (uint16_t)hosts->items[i].status.workers;
    const Host *best = NULL;
    for (size_t i = 0; i < hosts->count; i++) {
        const Host *host = &hosts->items[i];
        uint32_t own = map_get(&workers, host->build),
                 most = best ? map_get(&workers, best->build) : 0;
        if (!best || own > most || (own == most && host->status.updated > best->status.updated))
            best = host;
    }
    map_free(&workers);
    return best ? best->build : 0;
}

static const Host *find_leader(const HostList *hosts) {
    uint64_t build = total_build(hosts);
    const Host *leader = NULL;
    for (size_t i = 0; i < hosts->count; i++) {
        const Status *status = &hosts->items[i].status;
        if (hosts->items[i].build == build &&
            (!leader || status->edges > leader->status.edges ||
             (status->edges == leader->status.edges && status->corpus > leader->status.corpus)))
            leader = &hosts->items[i];
    }
    return leader;
}

static void add_work(Status *total, const Status *host) {
    add(&total->runs, host->runs);
    add(&total->findings, host->findings);
    add(&total->findings_pending, host->findings_pending);
    add(&total->findings_unconfirmed, host->findings_unconfirmed);
    add(&total->transplants_tried, host->transplants_tried);
    add(&total->transplants_won, host->transplants_won);
    add(&total->phantom_runs, host->phantom_runs);
    add(&total->phantom_faulted_runs, host->phantom_faulted_runs);
    add(&total->taint_runs, host->taint_runs);
    total->taint_seconds += host->taint_seconds;
    for (size_t i = 0; i < host->stage_count; i++) {
        StageStatus *stage = status_stage(total, host->stages[i].name);
        if (!stage)
            continue;
        add(&stage->runs, host->stages[i].runs);
        add(&stage->finds, host->stages[i].finds);
        add(&stage->new_edges, host->stages[i].new_edges);
        stage->seconds += host->stages[i].seconds;
    }
}

/* Speed and workers are those of the running hosts, or of all once none runs. The campaign is as
 * old as its oldest host. */
static void add_pace(Status *total, const HostList *hosts) {
    total->workers = 0;
    total->runs_per_second = 0;
    double last_find = 0; /* Unix time */
    for (size_t i = 0; i < hosts->count; i++) {
        const Status *host = &hosts->items[i].status;
        if (host->running == total->running) {
            add(&total->workers, host->workers);
            total->runs_per_second += host->runs_per_second;
        }
        total->seconds = MAX(total->seconds, host->seconds);
        total->updated = MAX(total->updated, host->updated);
        if (host->last_find_seconds > 0)
            last_find =
                MAX(last_find, (double)host->updated - host->seconds + host->last_find_seconds);
    }
    double quiet = MAX((double)total->updated - last_find, 0);
    total->last_find_seconds = MAX(total->seconds - quiet, last_find > 0 ? 1e-3 : 0);
}

Status total_status(const HostList *hosts) {
    const Host *leader = find_leader(hosts);
    if (!leader)
        return (Status){0};
    Status total = leader->status;
    for (size_t i = 0; i < hosts->count; i++) {
        total.running |= hosts->items[i].status.running;
        if (&hosts->items[i] != leader)
            add_work(&total, &hosts->items[i].status);
    }
    add_pace(&total, hosts);
    return total;
}
