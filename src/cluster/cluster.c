#include "cluster/cluster.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/rng.h"
#include "cluster/traffic.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

/* A find waits for one tick of its sender and one of its receiver. A shorter tick would cost the
 * server more requests, and smaller batches. */
#define TICK_NANOS (200 * NANOS_PER_MILLI)
#define JAMMED_NANOS (10 * NANOS_PER_MILLI)
/* Several beats may fail before a host counts as lost. */
#define BEAT_NANOS (LIVE_SECONDS * NANOS_PER_SECOND / 5)
/* A survey lists all hosts. Each host adds this to their period, so that the server's work grows
 * with the number of hosts and not with its square. */
#define SURVEY_NANOS_PER_HOST (50 * NANOS_PER_MILLI)
#define MAX_SURVEY_NANOS (60 * NANOS_PER_SECOND)
#define MAX_BACKOFF_NANOS (2 * NANOS_PER_SECOND)
/* Sending waits this long for the end of the log, so as not to upload what is further on in it. */
#define CATCH_UP_NANOS (30 * NANOS_PER_SECOND)
#define LEAVE_NANOS (30 * NANOS_PER_SECOND)
#define HURRIED_NANOS (500 * NANOS_PER_MILLI)
/* Sites then change hands, so that none stays with a host that cannot reach or solve it. */
#define ROUND_SECONDS 600
#define MAX_NOTICES 16U

/* What the user is told once. */
typedef enum Warning {
    WARNING_BUILD = 1,
    WARNING_DAMAGE = 2,
    WARNING_SIZE = 4
} Warning;

struct Cluster {
    Address address;
    Team *team;
    Heartbeat heartbeat;
    Identity identity;
    pthread_t thread;
    bool joined;
    _Atomic uint64_t deadline;

    /* The thread's, while it runs. */
    LocalCampaign local;
    Streams *streams;
    Traffic *traffic;
    uint64_t attached, beaten, surveyed; /* when, or 0 */
    size_t host_count;
    uint64_t backoff;  /* 0 unless the server is lost */
    uint64_t division; /* a hash of what the last one was made from */
    bool refused;      /* at the last attempt to connect */
    bool other_build;
    unsigned warned;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_bool leaving;
    Error notices[MAX_NOTICES];
    atomic_size_t notices_made, notices_taken;
};

__attribute__((format(printf, 2, 3))) static void notify(Cluster *cluster, const char *format,
                                                         ...) {
    Error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&cluster->lock);
    if (cluster->notices_made - cluster->notices_taken < MAX_NOTICES)
        error_set(&cluster->notices[cluster->notices_made++ % MAX_NOTICES], "%s: %s",
                  cluster->address.shown, text.message);
    pthread_mutex_unlock(&cluster->lock);
}

bool cluster_notice(Cluster *cluster, Error *notice) {
    if (!cluster || cluster->notices_taken == cluster->notices_made)
        return false;
    pthread_mutex_lock(&cluster->lock);
    *notice = cluster->notices[cluster->notices_taken++ % MAX_NOTICES];
    pthread_mutex_unlock(&cluster->lock);
    return true;
}

static void renew_team(Cluster *cluster) {
    if (cluster->team)
        team_free(cluster->team);
    cluster->team = team_new();
    team_set_catching_up(cluster->team, !cluster->backoff);
}

Cluster *cluster_new(const char *url, Error *error) {
    Cluster *cluster = memory_new(1, sizeof *cluster);
    pthread_mutex_init(&cluster->lock, NULL);
    pthread_cond_init(&cluster->wake, NULL);
    cluster->deadline = NO_DEADLINE;
    renew_team(cluster);
    if (address_take(&cluster->address, url, error))
        return cluster;
    cluster_free(cluster);
    return NULL;
}

/* A build is the files that hold its probes. Their site tables stand in for any that is gone. */
void cluster_identify(Cluster *cluster, const Executor *executor, uint64_t without) {
    if (!cluster)
        return;
    uint64_t build = 0;
    for (size_t i = 0; i < executor_module_count(executor); i++) {
        const TargetModule *module = executor_module(executor, i);
        Buffer file = {0};
        Error unreadable;
        bool read = file_read(module->path, SIZE_MAX, &file, &unreadable);
        build = rng_mix(build) ^ hash_bytes(read ? buffer_bytes(&file) : module->table);
        buffer_free(&file);
    }
    cluster->heartbeat = (Heartbeat){.build = build, .without = without};
    renew_team(cluster);
}

Team *cluster_team(Cluster *cluster) {
    return cluster ? cluster->team : NULL;
}

static void disconnect(Cluster *cluster) {
    if (cluster->attached)
        traffic_detach(cluster->traffic);
    streams_close(cluster->streams);
    cluster->streams = NULL;
    cluster->attached = cluster->beaten = cluster->surveyed = cluster->division = 0;
}

/* A host that is cut off cannot count on anybody else's work. */
static void go_on_alone(Cluster *cluster, const Error *cause) {
    disconnect(cluster);
    if (!cluster->backoff) {
        team_set_catching_up(cluster->team, false);
        team_divide(cluster->team, cluster->heartbeat.member, NULL, 0, 0);
        notify(cluster, "%s. Fuzzing goes on, and all finds will be delivered later",
               cause->message);
    }
    cluster->backoff = MIN(MAX(cluster->backoff * 2, TICK_NANOS), MAX_BACKOFF_NANOS);
}

bool cluster_connect(Cluster *cluster, const Store *store, Error *error) {
    if (!cluster)
        return true;
    bool refused;
    cluster->streams = streams_open(&cluster->address, true, &cluster->deadline, &refused, error);
    if (cluster->streams)
        return true;
    if (refused)
        return error_set(error, "%s: %s", cluster->address.shown, error->message);
    if (!identity_has_joined(store, cluster->address.shown))
        return error_set(error,
                         "%s: %s: check the URL, and that a NATS server listens on that address",
                         cluster->address.shown, error->message);
    go_on_alone(cluster, error);
    *error = (Error){0};
    return true;
}

static bool attach(Cluster *cluster, Error *error) {
    if (cluster->attached)
        return true;
    bool refused = false;
    if (!cluster->streams)
        cluster->streams =
            streams_open(&cluster->address, true, &cluster->deadline, &refused, error);
    /* The server is back, and waiting for it is no longer enough. */
    if (refused && !cluster->refused && cluster->backoff)
        notify(cluster, "%s", error->message);
    cluster->refused = refused;
    if (!cluster->streams)
        return false;
    cluster->attached = clock_nanos();
    return traffic_attach(cluster->traffic, cluster->streams, error);
}

static bool divide(Cluster *cluster, Error *error) {
    const Heartbeat *self = &cluster->heartbeat;
    HeartbeatList present = {0};
    LIST(TeamMember) others = {0};
    uint64_t round = (uint64_t)time(NULL) / ROUND_SECONDS, division = round;
    bool ok = membership_read_alive(cluster->streams, &present, error);
    for (size_t i = 0; i < present.count; i++) {
        const Heartbeat *other = &present.items[i];
        if (other->member.id == self->member.id)
            continue;
        cluster->other_build |= other->build != self->build;
        if (other->build == self->build && other->without == self->without) {
            LIST_ADD(&others, other->member);
            division += rng_mix(other->member.id + other->member.workers);
        }
    }
    if (ok && division != cluster->division)
        team_divide(cluster->team, self->member, others.items, others.count, round);
    cluster->division = division;
    cluster->host_count = present.count;
    free(others.items);
    free(present.items);
    return ok;
}

static bool report(Cluster *cluster, bool running, Error *error) {
    Host host = {.identity = cluster->identity,
                 .build = cluster->heartbeat.build,
                 .share = team_share(cluster->team),
                 .traffic = traffic_counts(cluster->traffic)};
    status_load(cluster->local.store, &host.status);
    host.status.running = running;
    host.status.workers = cluster->heartbeat.member.workers;
    triage_list(cluster->local.triage, &host.bugs);
    bool ok = membership_send_status(cluster->streams, &host, error);
    free(host.bugs.items);
    return ok && streams_settle(cluster->streams, error);
}

static bool beat(Cluster *cluster, Error *error) {
    if (cluster->beaten && clock_nanos() - cluster->beaten < BEAT_NANOS)
        return true;
    cluster->beaten = clock_nanos();
    if (!membership_send_heartbeat(cluster->streams, &cluster->heartbeat, error))
        return false;
    uint64_t period = MIN(cluster->host_count * SURVEY_NANOS_PER_HOST, MAX_SURVEY_NANOS);
    if (cluster->surveyed && cluster->beaten - cluster->surveyed < period)
        return true;
    cluster->surveyed = cluster->beaten;
    return divide(cluster, error) && report(cluster, true, error);
}

static bool is_news(Cluster *cluster, Warning warning, bool applies) {
    bool news = applies && !(cluster->warned & warning);
    cluster->warned |= applies ? warning : 0;
    return news;
}

static void warn(Cluster *cluster) {
    size_t size = traffic_largest_refused(cluster->traffic);
    if (is_news(cluster, WARNING_BUILD,
                cluster->other_build || traffic_saw_other_build(cluster->traffic)))
        notify(cluster, "a different build of the target takes part, or once did. Only inputs are "
                        "exchanged with it");
    if (is_news(cluster, WARNING_SIZE, size))
        notify(cluster, "an input of %zu bytes is left out, as will be all others over --max-len",
               size);
    if (is_news(cluster, WARNING_DAMAGE, traffic_saw_damage(cluster->traffic)))
        notify(cluster, "a damaged or forged message is ignored. 'mirage status' counts them");
}

/* Returns how long to rest. */
static uint64_t take_turn(Cluster *cluster) {
    Error error = {0};
    TrafficFlow in = FLOW_FAILED, out = FLOW_DONE;
    if (attach(cluster, &error) && beat(cluster, &error))
        in = traffic_receive(cluster->traffic, clock_nanos() + TICK_NANOS, &error);
    bool caught_up = in != FLOW_FAILED && traffic_caught_up(cluster->traffic);
    if (caught_up)
        team_set_catching_up(cluster->team, false);
    bool sends =
        caught_up || (in != FLOW_FAILED && clock_nanos() - cluster->attached > CATCH_UP_NANOS);
    if (sends)
        out = traffic_send(cluster->traffic, clock_nanos() + TICK_NANOS, &error);
    warn(cluster);
    if (in == FLOW_FAILED || out == FLOW_FAILED) {
        go_on_alone(cluster, &error);
        /* Hosts that lost the server together are not to come back together. */
        return cluster->backoff / 2 + rng_mix(clock_nanos()) % (cluster->backoff / 2);
    }
    if (cluster->backoff && sends && out == FLOW_DONE) {
        cluster->backoff = 0;
        notify(cluster, "connected again, and all is delivered");
    }
    return in == FLOW_MORE || out == FLOW_MORE ? 0 : in == FLOW_JAMMED ? JAMMED_NANOS : TICK_NANOS;
}

static void rest(Cluster *cluster, uint64_t nanos) {
    struct timespec until = clock_timespec(clock_nanos() + nanos);
    pthread_mutex_lock(&cluster->lock);
    for (int late = 0; !late && !cluster->leaving;)
        late = pthread_cond_clockwait(&cluster->wake, &cluster->lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&cluster->lock);
}

static bool sign_off(Cluster *cluster, Error *error) {
    return attach(cluster, error) &&
           traffic_send(cluster->traffic, NO_DEADLINE, error) == FLOW_DONE &&
           report(cluster, false, error) &&
           membership_withdraw(cluster->streams, &cluster->heartbeat, error);
}

static void *run(void *argument) {
    Cluster *cluster = argument;
    pthread_setname_np(pthread_self(), BROKER_THREAD_NAME);
    while (!cluster->leaving)
        rest(cluster, take_turn(cluster));
    Error error = {0};
    if (!sign_off(cluster, &error))
        notify(cluster,
               "%s. What is undelivered stays in the output folder, and goes out when the "
               "campaign is resumed with --cluster",
               error.message);
    disconnect(cluster);
    return NULL;
}

bool cluster_join(Cluster *cluster, Store *store, PeerQueue *peer_queue, Triage *triage,
                  unsigned workers, Error *error) {
    if (!cluster)
        return true;
    if (!identity_join(store, cluster->address.shown, &cluster->identity, error))
        return false;
    cluster->heartbeat.member = (TeamMember){cluster->identity.id, workers};
    cluster->local =
        (LocalCampaign){store, peer_queue, triage, cluster->team, cluster->heartbeat.build};
    traffic_free(cluster->traffic);
    cluster->traffic = traffic_new(cluster->local);
    cluster->deadline = NO_DEADLINE;
    cluster->leaving = false;
    errno = pthread_create(&cluster->thread, NULL, run, cluster);
    cluster->joined = errno == 0;
    return cluster->joined || error_system(error, "cannot start the cluster's thread");
}

/* The caller has these blocked, and is not there to take them while it waits. */
static bool is_stop_pending(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
            sigismember(&pending, SIGHUP));
}

void cluster_leave(Cluster *cluster, bool hurried) {
    if (!cluster || !cluster->joined)
        return;
    cluster->deadline = clock_nanos() + (hurried ? HURRIED_NANOS : LEAVE_NANOS);
    pthread_mutex_lock(&cluster->lock);
    cluster->leaving = true;
    pthread_cond_signal(&cluster->wake);
    pthread_mutex_unlock(&cluster->lock);
    while (pthread_tryjoin_np(cluster->thread, NULL) == EBUSY) {
        if (is_stop_pending())
            cluster->deadline = MIN(cluster->deadline, clock_nanos() + HURRIED_NANOS);
        nanosleep(&(struct timespec){.tv_nsec = JAMMED_NANOS}, NULL);
    }
    cluster->joined = false;
}

void cluster_free(Cluster *cluster) {
    if (!cluster)
        return;
    streams_close(cluster->streams);
    traffic_free(cluster->traffic);
    team_free(cluster->team);
    address_free(&cluster->address);
    pthread_cond_destroy(&cluster->wake);
    pthread_mutex_destroy(&cluster->lock);
    free(cluster);
}
