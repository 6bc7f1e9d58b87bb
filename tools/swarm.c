/* Drives a server with many simulated hosts. Each is the real cluster code with a real output
 * folder; only the workers are made up. They find random inputs at a given rate, and "run" what
 * they receive by reading from it when it was found.
 *
 *     swarm URL FOLDER HOSTS SECONDS FINDS_PER_SECOND BYTES
 *
 * The rate is that of all hosts together. Prints a line of JSON when all have joined, and one with
 * the results. */
#include "base/clock.h"
#include "base/number.h"
#include "base/rng.h"
#include "cluster/cluster.h"
#include "store/status.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORKERS 50U
#define STAGES 14U
#define STEP_NANOS (10 * NANOS_PER_MILLI)
/* How long the last finds may take, and the longest delay that is told apart. */
#define MAX_DELAY_MS 60000U
#define STAMP_BYTES sizeof(uint64_t)

typedef struct Simulated {
    Store *store;
    PeerQueue *peer_queue;
    Triage *triage;
    Cluster *cluster;
} Simulated;

typedef struct Swarm {
    LIST(Simulated) hosts;
    LIST(uint8_t *) finds;
    size_t size;
    Rng rng;
    uint64_t delivered, notices;
    uint64_t delays[MAX_DELAY_MS + 1]; /* deliveries, by milliseconds */
} Swarm;

/* As large as a real one, since hosts send it all the time. */
static bool save_status(Store *store, Error *error) {
    Status status = {.runs = UINT32_MAX, .executor = "snapshot"};
    for (unsigned i = 0; i < STAGES; i++) {
        StageStatus *stage =
            status_stage(&status, (char[]){'s', 't', 'a', 'g', 'e', (char)('a' + i), 0});
        stage->runs = UINT32_MAX;
        stage->seconds = 1e5 / 7;
    }
    return status_save(store, &status, error);
}

/* Each cluster erases the credentials that it takes from the environment, so each gets a copy. The
 * environment must change before any thread runs. */
static bool make_hosts(Swarm *swarm, size_t count, const char *url, Error *error) {
    PathList variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "NATS_", strlen("NATS_")) == 0)
            LIST_ADD(&variables, memory_format("%s", *variable));
    bool ok = true;
    while (ok && swarm->hosts.count < count) {
        for (size_t i = 0; swarm->hosts.count && i < variables.count; i++)
            putenv(memory_format("%s", variables.items[i]));
        LIST_ADD(&swarm->hosts, (Simulated){.peer_queue = peer_queue_new(swarm->size),
                                            .cluster = cluster_new(url, error)});
        ok = swarm->hosts.items[swarm->hosts.count - 1].cluster != NULL;
    }
    path_list_free(&variables);
    return ok;
}

static bool start_host(Simulated *host, const char *folder, size_t number, Error *error) {
    char *path = memory_format("%s/%zu", folder, number);
    host->store = store_new(path);
    free(path);
    return store_claim(host->store, error) && save_status(host->store, error) &&
           (host->triage =
                triage_start(&(TriageOptions){.workers = WORKERS}, host->store, error)) &&
           cluster_connect(host->cluster, host->store, error) &&
           cluster_join(host->cluster, host->store, host->peer_queue, host->triage, WORKERS, error);
}

static void find(Swarm *swarm) {
    uint8_t *input = memory_new(swarm->size, 1);
    for (size_t i = 0; i < swarm->size; i++)
        input[i] = (uint8_t)rng_next(&swarm->rng);
    number_write(input, STAMP_BYTES, false, clock_nanos());
    LIST_ADD(&swarm->finds, input);
    PeerQueue *peer_queue =
        swarm->hosts.items[rng_below(&swarm->rng, swarm->hosts.count)].peer_queue;
    peer_queue_announce(peer_queue,
                        (SavedEntry){.input = {input, swarm->size}, .origin = ORIGIN_LOCAL});
}

static void step(Swarm *swarm) {
    nanosleep(&(struct timespec){.tv_nsec = STEP_NANOS}, NULL);
    for (size_t i = 0; i < swarm->hosts.count; i++) {
        const Simulated *host = &swarm->hosts.items[i];
        for (Bytes input; peer_queue_borrow(host->peer_queue, 0, &input); swarm->delivered++) {
            uint64_t delay = clock_nanos() - number_read(input.data, STAMP_BYTES, false);
            swarm->delays[MIN(delay / NANOS_PER_MILLI, MAX_DELAY_MS)]++;
        }
        peer_queue_judged(host->peer_queue, 0);
        for (Error notice; cluster_notice(host->cluster, &notice); swarm->notices++)
            fprintf(stderr, "swarm: %s\n", notice.message);
    }
}

static uint64_t expected(const Swarm *swarm) {
    return swarm->finds.count * (swarm->hosts.count - 1);
}

static double delay_at(const Swarm *swarm, double quantile) {
    size_t millis = 0;
    for (uint64_t seen = swarm->delays[0]; (double)seen < quantile * (double)swarm->delivered;)
        seen += swarm->delays[++millis];
    return (double)millis / 1000;
}

static void run(Swarm *swarm, double seconds, double rate) {
    puts("{\"started\": true}");
    fflush(stdout);
    uint64_t start = clock_nanos();
    for (double now = 0; now < seconds; step(swarm)) {
        now = MIN((double)(clock_nanos() - start) / (double)NANOS_PER_SECOND, seconds);
        while ((double)swarm->finds.count < now * rate)
            find(swarm);
    }
    uint64_t end = clock_nanos() + MAX_DELAY_MS * NANOS_PER_MILLI;
    while (swarm->delivered < expected(swarm) && clock_nanos() < end)
        step(swarm);
    printf("{\"finds\": %zu, \"expected\": %" PRIu64 ", \"delivered\": %" PRIu64
           ", \"notices\": %" PRIu64 ", \"median\": %.3f, \"p99\": %.3f, \"worst\": %.3f}\n",
           swarm->finds.count, expected(swarm), swarm->delivered, swarm->notices,
           delay_at(swarm, 0.5), delay_at(swarm, 0.99), delay_at(swarm, 1));
    fflush(stdout);
}

int main(int count, char **words) {
    if (count != 7) {
        fputs("usage: swarm URL FOLDER HOSTS SECONDS FINDS_PER_SECOND BYTES\n", stderr);
        return 2;
    }
    static Swarm swarm;
    swarm.size = MAX(strtoul(words[6], NULL, 10), 2 * STAMP_BYTES);
    Error error = {0};
    bool ok = make_hosts(&swarm, MAX(strtoul(words[3], NULL, 10), 1), words[1], &error);
    for (size_t i = 0; ok && i < swarm.hosts.count; i++)
        ok = start_host(&swarm.hosts.items[i], words[2], i, &error);
    if (ok)
        run(&swarm, strtod(words[4], NULL), strtod(words[5], NULL));
    else
        fprintf(stderr, "swarm: %s\n", error.message);
    for (size_t i = 0; i < swarm.hosts.count; i++)
        cluster_leave(swarm.hosts.items[i].cluster, false);
    return ok ? 0 : 2;
}
