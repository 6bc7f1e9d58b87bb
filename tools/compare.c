/* Shows whether snapshot is invisible. Runs a corpus in shuffled order under one snapshot, then
 * each input in a fresh process, and compares how they ended and every counter. */
#include "base/file.h"
#include "base/hash.h"
#include "base/rng.h"
#include "executor/modes/modes.h"
#include "executor/server/channel.h"

#include <stdio.h>

#define TIMEOUT_MS 1000U
#define MEMORY_MB 2048U
/* An input on which two fresh processes out of these differ is the target's fault. */
#define FRESH_REPEATS 4U

typedef struct Outcome {
    MirageResult result;
    uint64_t trace;
} Outcome;

typedef struct Counts {
    size_t equal, failing, unstable, cut_short, different;
} Counts;

static bool run_file(Servers *servers, const char *path, Outcome *outcome, Error *error) {
    MirageChannel *channel = servers->channel;
    Buffer input = {0};
    bool ok = file_read(path, MIRAGE_MAX_INPUT - 1, &input, error);
    channel_place_input(channel, 0, 0, buffer_bytes(&input));
    buffer_free(&input);
    RunRequest request = {.count = 1, .reports = MIRAGE_REPORT_TRACES, .sample = 1};
    if (!ok || !dispatch_runs(servers, MIRAGE_SOURCE, &request, error))
        return false;
    outcome->result = channel->results[0];
    size_t size = MIN(outcome->result.trace_size, COUNT_OF(channel->traces));
    outcome->trace = hash_bytes((Bytes){(const uint8_t *)channel->traces, size * sizeof(Hit)});
    return true;
}

static bool agree(const Outcome *a, const Outcome *b) {
    return a->result.status == b->result.status && a->result.signal == b->result.signal &&
           a->result.exit_code == b->result.exit_code && a->trace == b->trace;
}

static bool judge(Servers *fresh, const char *path, const Outcome *restored, Counts *counts,
                  Error *error) {
    Outcome first, again;
    if (!run_file(fresh, path, &first, error))
        return false;
    if (first.result.status > MIRAGE_CRASH || restored->result.status > MIRAGE_CRASH) {
        counts->cut_short++;
        return true;
    }
    if (agree(restored, &first)) {
        counts->equal++;
        counts->failing += first.result.status == MIRAGE_CRASH;
        return true;
    }
    for (unsigned i = 0; i < FRESH_REPEATS; i++) {
        if (!run_file(fresh, path, &again, error))
            return false;
        if (!agree(&first, &again)) {
            counts->unstable++;
            return true;
        }
    }
    counts->different++;
    fprintf(stderr, "%s differs: signal %d, status %d, %u hits, but fresh %d, %d, %u\n", path,
            restored->result.signal, restored->result.exit_code, restored->result.hits,
            first.result.signal, first.result.exit_code, first.result.hits);
    return true;
}

static void shuffle(PathList *paths, Rng rng) {
    for (size_t left = paths->count; left > 1; left--) {
        char **chosen = &paths->items[rng_next(&rng) % left], *last = paths->items[left - 1];
        paths->items[left - 1] = *chosen;
        *chosen = last;
    }
}

static bool compare(Servers *snapshot, Servers *fresh, const PathList *paths, Error *error) {
    Outcome *restored = memory_new(paths->count, sizeof *restored);
    Counts counts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = run_file(snapshot, paths->items[i], &restored[i], error);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = judge(fresh, paths->items[i], &restored[i], &counts, error);
    free(restored);
    const MirageLane *lane = &snapshot->channel->lanes[MIRAGE_SOURCE];
    if (ok)
        printf("{\"inputs\": %zu, \"equal\": %zu, \"crashes\": %zu, \"unstable\": %zu, "
               "\"cut_short\": %zu, \"different\": %zu, \"snapshot\": %s, \"shortcuts\": %s}\n",
               paths->count, counts.equal, counts.failing, counts.unstable, counts.cut_short,
               counts.different, lane->kind == MIRAGE_SNAPSHOT ? "true" : "false",
               lane->without_fast_io ? "false" : "true");
    return ok;
}

static Servers *open_servers(const ExecutorOptions *options, MirageKind kind, Error *error) {
    Servers *servers = servers_new(options, kind, modes_check_program, error);
    if (!servers || servers_start(servers, error))
        return servers;
    servers_close(servers);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fprintf(stderr, "usage: compare SEED CORPUS_DIR TARGET [ARG...]\n");
        return 2;
    }
    ExecutorOptions options = {.argv = argv + 3,
                               .max_input = MIRAGE_MAX_INPUT,
                               .timeout_ms = TIMEOUT_MS,
                               .memory_mb = MEMORY_MB};
    Error error = {0};
    PathList paths = {0};
    Servers *snapshot =
        file_find(argv[2], &paths, &error) ? open_servers(&options, MIRAGE_SNAPSHOT, &error) : NULL;
    Servers *fresh = snapshot ? open_servers(&options, MIRAGE_FRESH, &error) : NULL;
    shuffle(&paths, (Rng){strtoull(argv[1], NULL, 10)});
    bool ok = fresh && compare(snapshot, fresh, &paths, &error);
    servers_close(fresh);
    servers_close(snapshot);
    path_list_free(&paths);
    if (!ok)
        fprintf(stderr, "compare: %s\n", error.message);
    return ok ? 0 : 2;
}
