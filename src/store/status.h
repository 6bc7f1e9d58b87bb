/* The figures of a campaign, and status.json, which holds them. docs/output.md explains each. */
#ifndef MIRAGE_STORE_STATUS_H
#define MIRAGE_STORE_STATUS_H

#include "store/store.h"

struct json_t;

#define STATUS_MAX_STAGES 64U

typedef struct StageStatus {
    char name[24];
    uint64_t runs, finds, new_edges;
    double seconds;
} StageStatus;

typedef struct Status {
    bool running, seeded;
    uint64_t updated; /* Unix time */
    uint64_t workers, seed, timeout_ms, memory_restarts;
    char executor[24], fallback_reason[256];
    double seconds, last_find_seconds;
    uint64_t runs;
    double runs_per_second;
    uint64_t seeds, seeds_run;
    uint64_t corpus, edges, edges_total, edges_unstable;
    uint64_t bugs, bugs_open, bugs_gone, bugs_new, bugs_old, bugs_fixed;
    uint64_t findings, findings_unconfirmed, findings_pending, check_runs;
    uint64_t sites, sites_hoisted, donors;
    uint64_t transplants_tried, transplants_won;
    uint64_t phantom_runs, phantom_faulted_runs, taint_runs;
    double taint_seconds;
    StageStatus stages[STATUS_MAX_STAGES];
    size_t stage_count;
} Status;

/* The stage of that name, which is added if it is new. NULL if there is no room. */
StageStatus *status_stage(Status *status, const char *name);

/* Adds every number of `part`, also those whose sum means nothing. */
void status_add(Status *sum, const Status *part);

bool status_save(Store *store, const Status *status, Error *error);

/* Whatever is missing or damaged is zero. */
void status_load(const Store *store, Status *status);

/* The same two without the file. The caller owns the object, and one that is read may be anything.
 */
struct json_t *status_encode(const Status *status);
void status_decode(const struct json_t *json, Status *status);

#endif
