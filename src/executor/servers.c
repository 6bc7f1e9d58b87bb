#include "executor/servers.h"

#include "base/clock.h"
#include "base/text.h"
#include "executor/afl.h"
#include "executor/helper.h"
#include "executor/process.h"
#include "executor/program_file.h"
#include "executor/watchdog.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What a target has to reach its runtime, and then to finish its constructors. */
#define ATTACH_SECONDS 10U
#define START_SECONDS 120U
#define START_PERIOD (5 * NANOS_PER_MILLI)
/* Batches that end before the watchdog's first look have their runner's size checked this often. */
#define GROWTH_PERIOD (20 * NANOS_PER_MILLI)
/* The same for the scratch folder, which takes longer to measure. */
#define DISK_PERIOD (200 * NANOS_PER_MILLI)
/* A run's files may take this fraction of its memory limit, since they are usually in memory, or at
 * least the least; but no more than a fraction of what is free, since workers share that. */
#define DISK_PER_MEMORY 8U
#define LEAST_DISK ((uint64_t)4 * MIRAGE_MAX_INPUT)
#define DISK_PER_ROOM 2U
#define LOCK_PAUSE_NANOS 500000
/* A target is given up after this many inputs in a row that it never began. */
#define MAX_UNBEGUN 8U
/* A run that has lasted this long when the fuzzer stops may be a hang. */
#define SUSPICIOUS_NANOS (20 * NANOS_PER_MILLI)
/* A usage message says most at its start, and a failure at its end. */
#define QUOTED_START 200U
#define QUOTED_END 400U

/* What each lane runs, and its allowance as a multiple of the user's limits. */
static const struct {
    MirageVariant variant;
    unsigned time, memory;
} lane_kinds[MIRAGE_LANES] = {
    [MIRAGE_SOURCE] = {MIRAGE_SOURCE, 1, 1},
    [MIRAGE_PHANTOM] = {MIRAGE_PHANTOM, 4, 2},
    [MIRAGE_TAINT] = {MIRAGE_TAINT, 20, 6},
    [MIRAGE_CHECK_LANE] = {MIRAGE_SOURCE, 2, 1},
};

typedef struct Server {
    Process process;
    bool fork_early, plain_main;
    uint64_t growth_checked;
} Server;

struct Servers {
    MirageChannel *channel;
    int channel_file;
    Workspace workspace;
    Invocation invocation;
    Registry registry;
    MirageKind kind;
    unsigned timeout_ms, memory_mb;
    uint64_t disk_limit, disk_checked, outgrown;
    bool without_shortcuts, symbolises;
    unsigned unbegun;
    _Atomic bool interrupted;
    const atomic_bool *stop;
    Server servers[MIRAGE_LANES];
};

static const char *target_name(const Servers *target) {
    return target->invocation.arguments.items[0];
}

/* Returns whether the fuzzer has the turn, after waiting for at most `nanos`, under a second. */
static bool await_turn(MirageLane *lane, uint64_t nanos) {
    uint32_t turn = lane->turn;
    if (turn != MIRAGE_TURN_FUZZER)
        syscall(SYS_futex, &lane->turn, FUTEX_WAIT, turn, &(struct timespec){0, (long)nanos});
    return lane->turn == MIRAGE_TURN_FUZZER;
}

/* Leaves out the middle of a long text, by whole lines where it can. */
static void add_quote(Buffer *text, Bytes words) {
    if (words.size <= QUOTED_START + QUOTED_END) {
        text_add_printable(text, words);
        return;
    }
    const uint8_t *end = words.data + words.size;
    const uint8_t *cut = memrchr(words.data, '\n', QUOTED_START);
    const uint8_t *line = memchr(end - QUOTED_END, '\n', QUOTED_END);
    const uint8_t *rest = line ? line + 1 : end - QUOTED_END;
    text_add_printable(text, (Bytes){words.data, cut ? (size_t)(cut - words.data) : QUOTED_START});
    text_add(text, "\n...\n");
    text_add_printable(text, (Bytes){rest, (size_t)(end - rest)});
}

/* Sets the error to what the target did, followed by its own last words. */
static bool blame(const Servers *target, const Process *process, const char *deed, Error *error) {
    Buffer errors = {0}, text = {0};
    if (process->id)
        process_read_errors(process, &errors);
    while (errors.size && errors.data[errors.size - 1] == '\n')
        errors.size--;
    add_quote(&text, buffer_bytes(&errors));
    char *words = text_take(&text);
    error_set(error, "%s %s%s%s", target_name(target), deed, errors.size ? "; it said:\n" : "",
              words);
    free(words);
    buffer_free(&errors);
    return false;
}

bool servers_blame(const Servers *target, const char *deed, Error *error) {
    return blame(target, &target->servers[MIRAGE_SOURCE].process, deed, error);
}

static bool explain_early_end(const Servers *target, const Process *process, int ending,
                              Error *error) {
    uint32_t version = target->channel->runtime_version;
    if (version && !program_file_check_version(target_name(target), version, error))
        return false;
    const char *when = version ? "before it was ready for an input"
                               : "without reaching instrumented code: check that it runs by "
                                 "itself and was built with mirage-cc";
    char *deed = ending < 0 ? memory_format("died of signal %d %s", -ending, when)
                            : memory_format("exited with status %d %s", ending, when);
    blame(target, process, deed, error);
    free(deed);
    return false;
}

static void update_cleanup(const Servers *target) {
    pid_t groups[MIRAGE_LANES];
    for (unsigned number = 0; number < MIRAGE_LANES; number++)
        groups[number] = target->servers[number].process.id;
    cleanup_process_set_groups(&target->workspace.cleanup, groups, MIRAGE_LANES);
}

static void stop_server(Servers *target, unsigned number) {
    if (!target->servers[number].process.id)
        return;
    process_stop(&target->servers[number].process);
    target->channel->lanes[number].kept_count = 0;
    update_cleanup(target);
}

static bool is_kept(const char *name, const void *channel) {
    return mirage_channel_keeps(channel, name);
}

static bool launch(Servers *target, unsigned number, Error *error) {
    MirageChannel *channel = target->channel;
    channel->fuzzer_version = MIRAGE_ABI_VERSION;
    channel->runtime_version = 0;
    channel->batch.running = false;
    channel->file.is_stdin = !target->invocation.names_input;
    channel->file.has_created_files = true;
    snprintf(channel->file.folder, MIRAGE_MAX_PATH, "%s", target->workspace.scratch.path);
    snprintf(channel->file.input, MIRAGE_MAX_PATH, "%s", target->workspace.input);
    channel->lanes[number] = (MirageLane){
        .turn = MIRAGE_TURN_STARTING,
        .variant = lane_kinds[number].variant,
        .kind = number == MIRAGE_CHECK_LANE ? MIRAGE_FORK : target->kind,
        .memory_mb = target->memory_mb * lane_kinds[number].memory,
        .fork_early = target->servers[number].fork_early,
        .plain_main = target->servers[number].plain_main,
        .without_shortcuts = target->without_shortcuts,
    };
    scratch_clear(&target->workspace.scratch, is_kept, channel);
    registry_publish(&target->registry, channel);
    invocation_set_lane(&target->invocation, number);
    bool started = process_start(&target->servers[number].process, &target->invocation,
                                 &target->workspace, target->channel_file, error);
    update_cleanup(target);
    return started;
}

static bool await_ready(Servers *target, unsigned number, Error *error) {
    const Process *process = &target->servers[number].process;
    uint64_t start = clock_nanos();
    while (!await_turn(&target->channel->lanes[number], START_PERIOD)) {
        int ending;
        uint64_t seconds = (clock_nanos() - start) / NANOS_PER_SECOND;
        if (process_has_ended(process, &ending))
            return explain_early_end(target, process, ending, error);
        if (servers_is_interrupted(target))
            return error_set(error, "interrupted while %s was starting", target_name(target));
        if (!target->channel->runtime_version && seconds >= ATTACH_SECONDS)
            return blame(target, process, "does not reach code that mirage-cc instrumented", error);
        if (seconds >= START_SECONDS)
            return blame(target, process, "hangs before it is ready for an input", error);
        process_trim_errors(process);
    }
    return true;
}

static bool start_server(Servers *target, unsigned number, Error *error) {
    Server *server = &target->servers[number];
    MirageChannel *channel = target->channel;
    uint32_t notes = channel->phantom.note_count;
    bool ready = launch(target, number, error) && await_ready(target, number, error);
    channel->phantom.note_count = notes; /* what constructors noted belongs to no run */
    registry_update(&target->registry, channel);
    /* Suppressions go by names. */
    bool needs_names = channel->lanes[number].sanitizers & MIRAGE_HAS_SUPPRESSIONS;
    if (ready && (!needs_names || target->symbolises))
        return true;
    stop_server(target, number);
    if (ready) {
        invocation_symbolise(&target->invocation);
        target->symbolises = true;
    } else if (!server->fork_early && channel->lanes[number].fork_early) {
        server->fork_early = true;
    } else if (!server->plain_main && channel->lanes[number].plain_main) {
        server->plain_main = true;
    } else {
        return false;
    }
    error->message[0] = '\0';
    return start_server(target, number, error);
}

static bool open_channel(Servers *target, Error *error) {
    /* Sealed, so that no target can take pages from under the fuzzer. */
    int file = target->channel_file = memfd_create("mirage", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0 || ftruncate(file, sizeof(MirageChannel)) != 0 ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return error_system(error, "cannot make the memory to share with the target");
    void *memory = mmap(NULL, sizeof(MirageChannel), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_NORESERVE, file, 0);
    if (memory == MAP_FAILED)
        return error_system(error, "cannot map the memory to share with the target");
    target->channel = memory;
    return true;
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

static bool prepare_command(Servers *target, const ExecutorOptions *options, Error *error) {
    Invocation *invocation = &target->invocation;
    const Workspace *workspace = &target->workspace;
    char *program = program_file_find(options->argv[0], error);
    bool ok = program && (program_file_check(program, error) ||
                          (invocation->launcher = afl_find_bridge(program, error)));
    if (ok) {
        bool fresh = target->kind == MIRAGE_FRESH;
        InvocationPaths paths = {workspace->input, options->surroundings.input_file,
                                 workspace->folder, workspace->scratch.path};
        invocation_build(invocation, program, options->argv, &paths,
                         fresh ? options->sanitizer_use : SANITIZE_FOR_FUZZING);
        invocation->keeps_output = fresh && options->keeps_output;
        ok = !fresh || !options->guard_heap ||
             preload_guard_heap(invocation, options->guard_heap, error);
    }
    free(program);
    return ok;
}

static uint64_t choose_disk_limit(const Servers *target) {
    uint64_t wanted =
        target->memory_mb ? ((uint64_t)target->memory_mb << 20) / DISK_PER_MEMORY : UINT64_MAX;
    uint64_t room = scratch_room(&target->workspace.scratch) / DISK_PER_ROOM;
    return MIN(MAX(wanted, LEAST_DISK), MAX(room, MIRAGE_MAX_INPUT));
}

/* Returns false if it was interrupted while another executor was using the input's file. */
static bool claim_input(Servers *target) {
    if (!target->workspace.shares_input)
        return true;
    while (!workspace_try_lock(&target->workspace)) {
        if (servers_is_interrupted(target))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOS}, NULL);
    }
    target->channel->file.has_created_files = true;
    return true;
}

bool servers_start(Servers *target, Error *error) {
    target->disk_limit = choose_disk_limit(target);
    if (!claim_input(target))
        return error_set(error, "interrupted while %s was starting", target_name(target));
    bool ok = start_server(target, MIRAGE_SOURCE, error);
    workspace_unlock(&target->workspace);
    return ok;
}

Servers *servers_make(const ExecutorOptions *options, MirageKind kind, Error *error) {
    Servers *target = memory_new(1, sizeof *target);
    target->channel_file = -1;
    target->kind = kind;
    target->stop = options->stop;
    target->timeout_ms = options->timeout_ms;
    target->memory_mb = options->memory_mb;
    if (workspace_open(&target->workspace, &options->surroundings, options->argv, error) &&
        prepare_command(target, options, error) && open_channel(target, error))
        return target;
    servers_close(target);
    return NULL;
}

Servers *servers_open(const ExecutorOptions *options, MirageKind kind, Error *error) {
    Servers *target = servers_make(options, kind, error);
    if (!target || servers_start(target, error))
        return target;
    servers_close(target);
    return NULL;
}

void servers_restart(Servers *target, MirageKind kind) {
    for (unsigned number = 0; number < MIRAGE_LANES; number++)
        stop_server(target, number);
    target->kind = kind;
}

bool servers_drop_shortcuts(Servers *target) {
    if (target->without_shortcuts)
        return false;
    target->without_shortcuts = true;
    servers_restart(target, target->kind);
    return true;
}

void servers_close(Servers *target) {
    servers_restart(target, target->kind);
    if (target->channel)
        munmap(target->channel, sizeof *target->channel);
    if (target->channel_file >= 0)
        close(target->channel_file);
    workspace_close(&target->workspace);
    registry_free(&target->registry);
    invocation_free(&target->invocation);
    free(target);
}

MirageChannel *servers_channel(const Servers *target) {
    return target->channel;
}

const Registry *servers_registry(const Servers *target) {
    return &target->registry;
}

const Workspace *servers_workspace(const Servers *target) {
    return &target->workspace;
}

uint64_t servers_outgrown(const Servers *target) {
    return target->outgrown;
}

void servers_set_timeout(Servers *target, unsigned timeout_ms) {
    target->timeout_ms = timeout_ms;
}

void servers_interrupt(Servers *target) {
    target->interrupted = true;
}

bool servers_is_interrupted(const Servers *target) {
    return target->interrupted || (target->stop && *target->stop);
}

void servers_ignore_coverage(Servers *target) {
    memset(target->channel->known, UINT8_MAX, target->registry.counter_end);
}

void servers_read_errors(const Servers *target, unsigned lane, Buffer *errors) {
    if (target->servers[lane].process.id)
        process_read_errors(&target->servers[lane].process, errors);
}

void servers_clear_errors(Servers *target, unsigned lane) {
    process_clear_errors(&target->servers[lane].process);
}

static Watchdog make_watchdog(const Servers *target, unsigned number, StopCount *stops) {
    return (Watchdog){
        .batch = &target->channel->batch,
        .stops = stops,
        .lane = &target->channel->lanes[number],
        .session = target->servers[number].process.id,
        .timeout = NANOS_PER_MILLI * target->timeout_ms * lane_kinds[number].time,
        .memory_mb = target->memory_mb * lane_kinds[number].memory,
        .keeps_runner = target->kind == MIRAGE_FRESH,
        .scratch = &target->workspace.scratch,
        .disk_limit = target->disk_limit,
    };
}

static void give_turn(MirageChannel *channel, MirageLane *lane, const RunRequest *request) {
    channel->batch = (MirageBatch){.count = request->count,
                                   .reports = request->reports,
                                   .sample = request->sample,
                                   .goes_on = request->goes_on,
                                   .next = request->next};
    lane->turn = MIRAGE_TURN_TARGET;
    syscall(SYS_futex, &lane->turn, FUTEX_WAKE, INT_MAX);
}

/* A stray write of the target's that reaches the channel most likely covers its start. */
static bool is_intact(const MirageChannel *channel, const RunRequest *request) {
    for (unsigned number = 0; number < MIRAGE_LANES; number++)
        if (channel->lanes[number].turn > MIRAGE_TURN_TARGET)
            return false;
    return channel->fuzzer_version == MIRAGE_ABI_VERSION &&
           channel->batch.count == (watchdog_ends_batch(request->stops) ? 0 : request->count);
}

/* Returns false if the server did not hand the turn back. */
static bool take_turn(Servers *target, unsigned number, const RunRequest *request,
                      Watchdog *watchdog) {
    Server *server = &target->servers[number];
    MirageLane *lane = &target->channel->lanes[number];
    uint64_t now = clock_nanos();
    if (now - server->growth_checked > GROWTH_PERIOD) {
        server->growth_checked = now;
        watchdog_check_growth(watchdog);
        process_trim_errors(&server->process);
    }
    give_turn(target->channel, lane, request);
    while (!await_turn(lane, watchdog_period(watchdog))) {
        int ending;
        if (servers_is_interrupted(target) || lane->turn == MIRAGE_TURN_STARTING ||
            !is_intact(target->channel, request) || process_has_ended(&server->process, &ending) ||
            !watchdog_look(watchdog, clock_nanos()))
            return false;
        if (lane->kind != MIRAGE_SNAPSHOT)
            process_trim_errors(&server->process);
    }
    return true;
}

static bool accept_progress(Servers *target, RunRequest *request) {
    uint32_t next = target->channel->batch.next;
    if (!is_intact(target->channel, request) || next <= request->next || next > request->count)
        return false;
    registry_update(&target->registry, target->channel);
    request->next = next;
    return true;
}

/* For a run that took its server with it, or the channel. */
static void fail_run(Servers *target, RunRequest *request, MirageStatus status) {
    bool filled_disk = status == MIRAGE_OUT_OF_DISK;
    target->channel->results[request->next++] =
        (MirageResult){.status = filled_disk ? MIRAGE_CRASH : (uint8_t)status,
                       .signal = filled_disk ? SIGXFSZ : SIGKILL,
                       .signature = status};
}

typedef enum Attempt {
    ATTEMPT_ADVANCED,
    ATTEMPT_NO_SERVER,
    ATTEMPT_LOST_BEFORE_RUN,
    ATTEMPT_LOST_IN_RUN
} Attempt;

static Attempt attempt(Servers *target, unsigned lane, RunRequest *request, Error *error) {
    Process *process = &target->servers[lane].process;
    if (!process->id && !start_server(target, lane, error))
        return ATTEMPT_NO_SERVER;
    uint32_t first = request->next;
    Watchdog watchdog = make_watchdog(target, lane, &request->stops);
    bool returned = take_turn(target, lane, request, &watchdog);
    target->outgrown += watchdog.outgrown;
    if (returned && accept_progress(target, request))
        return ATTEMPT_ADVANCED;

    bool damaged = returned || !is_intact(target->channel, request);
    bool began = damaged || target->channel->batch.running;
    if (damaged) {
        servers_restart(target, target->kind);
        memset(target->channel->lanes, 0, sizeof target->channel->lanes);
        target->channel->file = (MirageFile){0};
    }
    stop_server(target, lane);
    accept_progress(target, request);
    if (!watchdog.verdict && servers_is_interrupted(target) && target->kind != MIRAGE_FRESH &&
        watchdog.charged >= SUSPICIOUS_NANOS)
        watchdog.verdict = MIRAGE_TIMEOUT;
    if (watchdog.verdict && watchdog.run == request->next && request->next < request->count)
        fail_run(target, request, watchdog.verdict);
    if (request->next > first)
        return ATTEMPT_ADVANCED;
    return began ? ATTEMPT_LOST_IN_RUN : ATTEMPT_LOST_BEFORE_RUN;
}

/* Returns true if the target is given up, with the error set. */
static bool is_hopeless(Servers *target, const MirageLane *lane, Error *error) {
    char said[MIRAGE_MAX_REASON + 1] = {0};
    memcpy(said, lane->last_words, MIRAGE_MAX_REASON);
    bool gave_up = said[0] && mirage_name_hash(said) == lane->last_words_hash;
    if (!gave_up && ++target->unbegun < MAX_UNBEGUN)
        return false;
    char *words = text_printable_line(text_bytes(gave_up ? said : ""));
    error_set(error, "%s keeps dying before it runs an input%s%s", target_name(target),
              gave_up ? ": " : "", words);
    free(words);
    return true;
}

static bool run_with_input(Servers *target, unsigned lane, RunRequest *request, Error *error) {
    Attempt result = attempt(target, lane, request, error);
    if (result >= ATTEMPT_LOST_BEFORE_RUN && !servers_is_interrupted(target)) {
        /* The loss may have had another cause, so the input gets a turn to itself. */
        RunRequest alone = *request;
        alone.count = alone.next + 1;
        alone.stops.most = 0;
        result = attempt(target, lane, &alone, error);
        request->next = alone.next;
    }
    if (result != ATTEMPT_LOST_BEFORE_RUN)
        target->unbegun = 0;
    if (result == ATTEMPT_ADVANCED || servers_is_interrupted(target))
        return true;
    if (result == ATTEMPT_NO_SERVER || (result == ATTEMPT_LOST_BEFORE_RUN &&
                                        is_hopeless(target, &target->channel->lanes[lane], error)))
        return false;
    /* One that seems not to have begun may only have overwritten the mark that it had. */
    fail_run(target, request, result == ATTEMPT_LOST_IN_RUN ? MIRAGE_CRASH : MIRAGE_REJECTED);
    return true;
}

/* A file that the target keeps, such as a log, grows through no fault of any one run. What the last
 * run left does not count: it is removed before the next. */
static void check_disk(Servers *target) {
    const Scratch *scratch = &target->workspace.scratch;
    uint64_t now = clock_nanos(), tolerated = target->disk_limit / 2;
    if (now - target->disk_checked < DISK_PERIOD)
        return;
    target->disk_checked = now;
    if (scratch_usage(scratch, tolerated) <= tolerated)
        return;
    scratch_clear(scratch, is_kept, target->channel);
    if (scratch_usage(scratch, tolerated) > tolerated)
        servers_restart(target, target->kind);
}

bool servers_run(Servers *target, unsigned lane, RunRequest *request, Error *error) {
    if (!claim_input(target))
        return true;
    check_disk(target);
    bool ok = run_with_input(target, lane, request, error);
    workspace_unlock(&target->workspace);
    return ok;
}
