#include "executor/server/servers.h"

#include "base/clock.h"
#include "base/text.h"
#include "executor/helper.h"
#include "executor/program_file.h"
#include "executor/server/channel.h"
#include "executor/server/stderr_quote.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What a target has to reach its runtime, and then to finish its constructors. */
#define ATTACH_SECONDS 10U
#define START_SECONDS 120U
/* Beyond this, main() is taken to hang before it touches its input, which runs should show. */
#define DEFERRAL_SECONDS 3U
#define START_PERIOD (5 * NANOS_PER_MILLI)
/* A run's files may take this fraction of its memory limit, since they are usually in memory, and
 * at least LEAST_DISK; but no more than a fraction of what is free, since workers share that. */
#define DISK_PER_MEMORY 8U
#define LEAST_DISK ((uint64_t)4 * MIRAGE_MAX_INPUT)
#define DISK_PER_ROOM 2U
#define LOCK_PAUSE_NANOS 500000

#define VARIANT_LANE(variant, name, pass, hooks, time, memory) [variant] = {variant, time, memory},

/* What each lane runs, and its allowance as a multiple of the user's limits. */
static const struct {
    MirageVariant variant;
    unsigned time, memory;
} lane_kinds[MIRAGE_LANES] = {[MIRAGE_CHECK_LANE] = {MIRAGE_SOURCE, 2, 1},
                              [MIRAGE_PLAIN_LANE] = {MIRAGE_SOURCE, 1, 1},
                              MIRAGE_VARIANTS(VARIANT_LANE)};

const char *servers_name(const Servers *servers) {
    return servers->invocation.arguments.items[0];
}

static bool blame(const Servers *servers, const Process *process, const char *what, Error *error) {
    return stderr_quote_error(process, servers_name(servers), what, error);
}

bool servers_blame(const Servers *servers, const char *what, Error *error) {
    return blame(servers, &servers->by_lane[MIRAGE_SOURCE].process, what, error);
}

static bool explain_early_end(const Servers *servers, const Process *process, int ending,
                              Error *error) {
    uint32_t version = servers->channel->runtime_version;
    if (version && !program_file_check_version(servers_name(servers), version, error))
        return false;
    const char *when = version ? "before it was ready for an input"
                               : "without reaching instrumented code: check that it runs by "
                                 "itself and was built with mirage-cc";
    if (version && servers->endpoint.role)
        when = "before it waited for a message on that socket";
    if (!version && program_file_is_script(servers_name(servers)))
        when = "without reaching instrumented code: it is a script, and must start a program that "
               "was built with CC=mirage-cc and CXX=mirage-c++";
    char *what = ending < 0 ? memory_format("died of signal %d %s", -ending, when)
                            : memory_format("exited with status %d %s", ending, when);
    blame(servers, process, what, error);
    free(what);
    return false;
}

/* A daemon's standard error says nothing, so a runtime that finds no socket leaves word here. */
static bool has_given_up(const Servers *servers, unsigned number, Error *error) {
    const MirageLane *lane = &servers->channel->lanes[number];
    char said[MIRAGE_MAX_REASON + 1] = {0};
    memcpy(said, lane->last_words, MIRAGE_MAX_REASON);
    if (!servers->endpoint.role || !said[0] || mirage_name_hash(said) != lane->last_words_hash)
        return false;
    char *words = text_printable_line(text_bytes(said));
    error_set(error, "%s cannot be fuzzed through that socket: %s", servers_name(servers), words);
    free(words);
    return true;
}

static void update_cleanup(const Servers *servers) {
    pid_t groups[MIRAGE_LANES];
    for (unsigned number = 0; number < MIRAGE_LANES; number++)
        groups[number] = servers->by_lane[number].process.id;
    cleanup_process_set_groups(&servers->workspace.cleanup, groups, MIRAGE_LANES);
}

void servers_stop_lane(Servers *servers, unsigned number) {
    if (!servers->by_lane[number].process.id)
        return;
    process_stop(&servers->by_lane[number].process);
    servers->channel->lanes[number].kept_count = 0;
    update_cleanup(servers);
}

static bool is_kept(const char *name, const void *channel) {
    return mirage_channel_keeps(channel, name);
}

void servers_clear_scratch(const Servers *servers) {
    scratch_clear(&servers->workspace.scratch, is_kept, servers->channel);
}

static bool launch(Servers *servers, unsigned number, Error *error) {
    MirageChannel *channel = servers->channel;
    channel->fuzzer_version = MIRAGE_ABI_VERSION;
    channel->runtime_version = 0;
    channel->batch.running = false;
    channel->endpoint = servers->endpoint;
    channel->file.is_stdin = !servers->invocation.names_input && !servers->endpoint.role;
    channel->file.has_created_files = true;
    snprintf(channel->file.folder, MIRAGE_MAX_PATH, "%s", servers->workspace.scratch.path);
    snprintf(channel->file.input, MIRAGE_MAX_PATH, "%s", servers->workspace.input);
    servers->intercepts |= servers->kind == MIRAGE_SNAPSHOT && channel->lanes[number].intercepts;
    channel->lanes[number] = (MirageLane){
        .turn = MIRAGE_TURN_STARTING,
        .variant = lane_kinds[number].variant,
        .kind = number == MIRAGE_CHECK_LANE ? MIRAGE_FORK : servers->kind,
        .memory_mb = servers->memory_mb * lane_kinds[number].memory,
        .fork_early = servers->by_lane[number].fork_early,
        .intercepts = servers->intercepts && number != MIRAGE_CHECK_LANE,
        .timeout_ms = servers->users_timeout_ms,
        .plain_main = servers->by_lane[number].plain_main,
        .has_late_macros = channel->lanes[number].has_late_macros != 0,
        .without_fast_io = servers->without_fast_io,
        .may_defer = servers->by_lane[number].may_defer,
        .seeks_leaks =
            number == MIRAGE_SOURCE && !servers->endpoint.role && !sanitizers_leaks_are_unwanted(),
        .notes_origins = servers->notes_origins,
        .has_options = servers->has_options,
        .has_crash_exit = servers->variables.crash_exit_code.given,
        .crash_exit = (uint8_t)servers->variables.crash_exit_code.value,
    };
    servers_clear_scratch(servers);
    registry_publish(&servers->registry, channel);
    invocation_set_lane(&servers->invocation, number);
    invocation_set_checks(&servers->invocation,
                          !servers->without_checks &&
                              (number == MIRAGE_SOURCE || number == MIRAGE_CHECK_LANE));
    return process_start(&servers->by_lane[number].process, &servers->invocation,
                         &servers->workspace, servers->channel_file, error);
}

static bool await_ready(Servers *servers, unsigned number, Error *error) {
    const Process *process = &servers->by_lane[number].process;
    uint64_t start = clock_nanos(), before_deferral = 0;
    while (!channel_await_turn(&servers->channel->lanes[number], START_PERIOD)) {
        int ending;
        uint64_t seconds = (clock_nanos() - start) / NANOS_PER_SECOND;
        if (process_has_ended(process, &ending))
            return !has_given_up(servers, number, error) &&
                   explain_early_end(servers, process, ending, error);
        if (servers_is_interrupted(servers))
            return error_set(error, "interrupted while %s was starting", servers_name(servers));
        bool is_late = clock_nanos() - start >= servers->variables.start_ms.value * NANOS_PER_MILLI;
        if (is_late && !servers->channel->runtime_version && seconds >= ATTACH_SECONDS)
            return blame(servers, process, "does not reach code that mirage-cc instrumented",
                         error);
        before_deferral = servers->channel->lanes[number].is_deferred ? before_deferral : seconds;
        if ((is_late && seconds >= START_SECONDS) || seconds >= before_deferral + DEFERRAL_SECONDS)
            return blame(servers, process, "hangs before it is ready for an input", error);
        process_trim_errors(process);
    }
    return true;
}

/* What a target does before it is ready belongs to no run, so no site is watched or forced. */
static bool start_uncontrolled(Servers *servers, unsigned number, Error *error) {
    MirageChannel *channel = servers->channel;
    size_t sites = servers->registry.site_end;
    uint8_t *controls = memory_copy(channel->controls, sites);
    memset(channel->controls, 0, sites);
    uint32_t notes = channel->phantom.note_count;
    bool ready = launch(servers, number, error) && await_ready(servers, number, error);
    channel->phantom.note_count = notes;
    memcpy(channel->controls, controls, sites);
    free(controls);
    return ready;
}

/* The lane's own word outlasts a server that was stopped for deferring. */
static bool is_deferred(const Servers *servers, unsigned number) {
    return servers->by_lane[number].may_defer && servers->channel->lanes[number].is_deferred;
}

bool servers_start_lane(Servers *servers, unsigned number, Error *error) {
    Server *server = &servers->by_lane[number];
    MirageChannel *channel = servers->channel;
    bool ready = start_uncontrolled(servers, number, error);
    channel->lanes[number].thread_order = servers->thread_order; /* its start has the usual one */
    registry_update(&servers->registry, channel);
    if (ready && number == MIRAGE_SOURCE && channel->lanes[number].is_deferred)
        servers->skipped_ms = MIN(channel->lanes[number].skipped_ms, DEFERRAL_SECONDS * 1000);
    /* Suppressions go by names. */
    bool needs_names = channel->lanes[number].sanitizers & MIRAGE_HAS_SUPPRESSIONS;
    if (ready && (!needs_names || servers->symbolises))
        return true;
    servers_stop_lane(servers, number);
    if (ready) {
        invocation_symbolise(&servers->invocation);
        servers->symbolises = true;
    } else if (is_deferred(servers, number)) {
        server->may_defer = false;
    } else if (!servers->intercepts && servers->kind == MIRAGE_SNAPSHOT &&
               channel->lanes[number].intercepts) {
        servers->intercepts = true;
    } else if (!server->fork_early && channel->lanes[number].fork_early) {
        server->fork_early = true;
    } else if (!server->plain_main && channel->lanes[number].plain_main) {
        server->plain_main = true;
    } else {
        return false;
    }
    error->message[0] = '\0';
    return servers_start_lane(servers, number, error);
}

static bool preload_guard_heap(Invocation *invocation, const char *mode, Error *error) {
    char *library = helper_find(MIRAGE_GUARD_HEAP_LIBRARY, error);
    if (!library)
        return false;
    invocation_preload(invocation, library);
    invocation->environment.count--;
    LIST_ADD(&invocation->environment, memory_format(MIRAGE_GUARD_HEAP_ENV "=%s", mode));
    LIST_ADD(&invocation->environment, NULL);
    free(library);
    return true;
}

/* It runs any program. */
static bool choose_real_peer(const char *path, char **launcher, Error *error) {
    if (access(path, X_OK) != 0)
        return error_system(error, "cannot run %s", path);
    *launcher = helper_find("afl-bridge", error);
    return *launcher != NULL;
}

static bool prepare_command(Servers *servers, const ExecutorOptions *options, ProgramCheck *check,
                            Error *error) {
    Invocation *invocation = &servers->invocation;
    const Workspace *workspace = &servers->workspace;
    char *program = program_file_find(options->argv[0], error);
    bool ok = program && (servers->endpoint.is_real ? choose_real_peer
                                                    : check)(program, &invocation->launcher, error);
    if (ok) {
        bool fresh = servers->kind == MIRAGE_FRESH;
        InvocationPaths paths = {workspace->input, options->surroundings.input_file,
                                 workspace->folder, workspace->scratch.path};
        SanitizerUse use = fresh ? options->sanitizer_use : SANITIZE_FOR_FUZZING;
        invocation_build(invocation, program, options->argv, &paths, use);
        invocation_add_variables(invocation, options->variables, use);
        invocation->stack_bytes = options->stack_bytes;
        invocation->random_addresses = options->random_addresses;
        invocation->keeps_output = fresh && options->keeps_output;
        ok = !fresh || !options->guard_heap ||
             preload_guard_heap(invocation, options->guard_heap, error);
        for (size_t i = 0; !invocation->launcher && i < servers->variables.preloads.count; i++)
            invocation_preload(invocation, servers->variables.preloads.items[i]);
    }
    free(program);
    return ok;
}

static uint64_t choose_disk_limit(const Servers *servers) {
    uint64_t wanted =
        servers->memory_mb ? ((uint64_t)servers->memory_mb << 20) / DISK_PER_MEMORY : UINT64_MAX;
    uint64_t room = scratch_room(&servers->workspace.scratch) / DISK_PER_ROOM;
    return MIN(MAX(wanted, LEAST_DISK), MAX(room, MIRAGE_MAX_INPUT));
}

bool servers_claim_input(Servers *servers) {
    if (!servers->workspace.shares_input)
        return true;
    while (!workspace_try_lock(&servers->workspace)) {
        if (servers_is_interrupted(servers))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOS}, NULL);
    }
    servers->channel->file.has_created_files = true;
    return true;
}

bool servers_start(Servers *servers, Error *error) {
    servers->disk_limit = choose_disk_limit(servers);
    if (!servers_claim_input(servers))
        return error_set(error, "interrupted while %s was starting", servers_name(servers));
    bool ok = servers_start_lane(servers, MIRAGE_SOURCE, error);
    workspace_unlock(&servers->workspace);
    if (ok && servers->has_options && !servers->channel->lanes[MIRAGE_SOURCE].takes_options)
        return error_set(error,
                         "%s cannot be given options: " MIRAGE_OPTIONS_MARK " needs a main() that "
                         "uses argv, and that this release of mirage-cc has compiled",
                         servers_name(servers));
    return ok;
}

/* Each run must begin before main() looks at its arguments. */
static void expect_options(Servers *servers) {
    servers->has_options = true;
    for (unsigned number = 0; number < MIRAGE_LANES; number++) {
        servers->by_lane[number].may_defer = false;
        servers->by_lane[number].plain_main = true;
    }
}

Servers *servers_new(const ExecutorOptions *options, MirageKind kind, ProgramCheck *check,
                     Error *error) {
    Servers *servers = memory_new(1, sizeof *servers);
    servers->channel_file = -1;
    servers->kind = kind;
    servers->endpoint = options->surroundings.endpoint;
    servers->stop = options->stop;
    servers->registry.pool = options->pool;
    servers->variables = options->variables ? *options->variables : (TargetVariables){0};
    servers->timeout_ms = servers->users_timeout_ms = options->timeout_ms;
    servers->memory_mb = options->memory_mb;
    /* Taint must see the objects that main() makes, and where it stands in its streams. */
    servers->by_lane[MIRAGE_SOURCE].may_defer = servers->by_lane[MIRAGE_PHANTOM].may_defer =
        !options->without_deferral && !servers->endpoint.role;
    if (options->form == INPUT_WITH_OPTIONS)
        expect_options(servers);
    servers->intercepts = kind == MIRAGE_FRESH && options->schedules_threads;
    servers->without_checks = options->without_checks;
    servers->notes_origins = kind == MIRAGE_FRESH && options->sanitizer_use == SANITIZE_FOR_PEOPLE;
    bool is_open =
        workspace_open(&servers->workspace, &options->surroundings, options->argv, error);
    /* A fuzzed option may name a host, or give orders to a service. */
    servers->workspace.guards_all_sockets = servers->has_options;
    if (is_open && prepare_command(servers, options, check, error) &&
        (servers->channel = channel_open(&servers->channel_file, error)))
        return servers;
    servers_close(servers);
    return NULL;
}

void servers_restart(Servers *servers, MirageKind kind) {
    for (unsigned number = 0; number < MIRAGE_LANES; number++)
        servers_stop_lane(servers, number);
    servers->kind = kind;
    servers->intercepts &= kind != MIRAGE_FORK;
}

bool servers_drop_deferral(Servers *servers, unsigned number) {
    if (!is_deferred(servers, number))
        return false;
    servers->by_lane[number].may_defer = false;
    servers_stop_lane(servers, number);
    if (number == MIRAGE_SOURCE) {
        servers_drop_deferral(servers, MIRAGE_PHANTOM);
        servers->by_lane[MIRAGE_PHANTOM].may_defer = false;
    }
    return true;
}

bool servers_drop_fast_io(Servers *servers) {
    if (servers->without_fast_io)
        return false;
    servers->without_fast_io = true;
    servers_restart(servers, servers->kind);
    return true;
}

void servers_order_threads(Servers *servers, unsigned order) {
    servers->thread_order = order;
    for (unsigned number = 0; number < MIRAGE_LANES; number++)
        servers->channel->lanes[number].thread_order = order;
}

void servers_close(Servers *servers) {
    if (!servers)
        return;
    servers_restart(servers, servers->kind);
    channel_close(servers->channel, servers->channel_file);
    workspace_close(&servers->workspace);
    registry_free(&servers->registry);
    invocation_free(&servers->invocation);
    free(servers);
}

bool servers_is_interrupted(const Servers *servers) {
    return servers->interrupted || (servers->stop && *servers->stop);
}

void servers_ignore_coverage(Servers *servers) {
    memset(servers->channel->known, UINT8_MAX, servers->registry.counter_end);
}

/* The timeout is fitted to deferred runs, and any other has the start of main() to do as well. */
uint64_t servers_timeout(const Servers *servers, unsigned number) {
    uint64_t start_ms = is_deferred(servers, number) ? 0 : 2 * (uint64_t)servers->skipped_ms;
    uint64_t ms = servers->timeout_ms + start_ms;
    return NANOS_PER_MILLI * ms * lane_kinds[number].time;
}

Watchdog servers_make_watchdog(const Servers *servers, unsigned number, StopCount *stops) {
    return (Watchdog){
        .batch = &servers->channel->batch,
        .stops = stops,
        .lane = &servers->channel->lanes[number],
        .session = servers->by_lane[number].process.id,
        .timeout = servers_timeout(servers, number),
        .memory_mb = servers->memory_mb * lane_kinds[number].memory,
        .keeps_process = servers->kind == MIRAGE_FRESH,
        .scratch = &servers->workspace.scratch,
        .disk_limit = servers->disk_limit,
    };
}
