/* afl-bridge: is executed in place of a binary that AFL++ built, with that binary's arguments. To
 * the fuzzer it is a server. Its run processes are the children of the binary's own fork server. It
 * also runs a program without instrumentation, as the base of a change, and any program that gets
 * its input through a real socket. */
#include "abi/afl.h"
#include "helpers/afl_server.h"
#include "helpers/plain_run.h"
#include "helpers/real_peer.h"
#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/base/system.h"
#include "runtime/coverage/trace.h"
#include "runtime/files/input_file.h"
#include "runtime/files/scratch_folder.h"
#include "runtime/options/options.h"
#include "runtime/server/batch.h"
#include "runtime/server/children.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

/* AFL++ reads a map in steps of this size, and its binaries may count on that. */
#define MAP_STEP 64U
/* The table of IJON_MAX becomes counters once it has been read: all its whole steps. */
#define MAXIMA (AFL_IJON_MAXIMA_SIZE / sizeof(uint64_t))
#define MAXIMA_COUNTERS (AFL_IJON_MAXIMA_SIZE - MAP_STEP)

typedef struct SharedInput {
    uint32_t size;
    uint8_t data[MIRAGE_MAX_INPUT];
} SharedInput;

typedef struct Bridge {
    AflServer server;
    SharedInput *input;
    bool child_waits;        /* a persistent one, which has stopped itself */
    uint64_t maxima[MAXIMA]; /* of all runs */
} Bridge;

static void set_number(const char *variable, long value) {
    char text[24];
    snprintf(text, sizeof text, "%ld", value);
    setenv(variable, text, true);
}

/* Marked for removal at once, so that it cannot outlive its users. Linux still attaches it. */
static void *share_segment(const char *variable, size_t size, void *address) {
    int id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    void *memory = id < 0 ? MAP_FAILED : shmat(id, address, address ? SHM_REMAP : 0);
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    if (memory == MAP_FAILED)
        mirage_die("cannot make the System V shared memory that AFL++'s binaries need");
    set_number(variable, id);
    return memory;
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && value[0] && strcmp(value, "0") != 0;
}

static bool has_text(const char *program, const char *text, size_t text_size) {
    struct stat status;
    int file = open(program, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        mirage_die("cannot read the program");
    size_t size = (size_t)status.st_size;
    void *content = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (content == MAP_FAILED)
        mirage_die("cannot map the program");
    bool has = memmem(content, size, text, text_size);
    munmap(content, size);
    close(file);
    return has;
}

static bool has_mark(const char *program, const char *mark) {
    return has_text(program, mark, strlen(mark));
}

/* The user's variable stands for a mark that is in a library. Returns whether AFL++ built it. */
static bool read_marks(const char *program) {
    unsetenv(AFL_DEFERRED_ENV);
    /* It is harmless without a loop. AFL++ 5's loop stops itself anyway, which would be a hang. */
    setenv(AFL_PERSISTENT_ENV, "1", true);
    if (is_set("AFL_DEFER_FORKSRV") || has_mark(program, AFL_DEFERRED_MARK))
        setenv(AFL_DEFERRED_ENV, "1", true);
    mirage_link.lane->is_harness = has_mark(program, AFL_DRIVER_MARK);
    return has_text(program, AFL_MAP_ENV, sizeof AFL_MAP_ENV);
}

static void append_to(const char *variable, const char *item) {
    const char *old = getenv(variable);
    char *list;
    if (item && asprintf(&list, "%s%s%s", old ? old : "", old && *old ? ":" : "", item) >= 0) {
        setenv(variable, list, true);
        free(list);
    }
}

/* By a descriptor, since the loader would split a path at its spaces. */
static void preload_stack_recorder(void) {
    char path[PATH_MAX + sizeof "afl-stack.so"] = "";
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    if (slash)
        mirage_copy_text(slash + 1, sizeof "afl-stack.so", "afl-stack.so");
    if (!mirage_open_as(AFL_RECORDER_FD, AT_FDCWD, path, O_RDONLY))
        mirage_die("Mirage's installation is incomplete: it lacks afl-stack.so");
    snprintf(path, sizeof path, "/proc/self/fd/%d", AFL_RECORDER_FD);
    append_to("LD_PRELOAD", getenv(AFL_PRELOAD_ENV));
    append_to("LD_PRELOAD", path);
    append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* Leaves the channel open and named, for the recorder. */
static void open_link(void) {
    int copy = dup(MIRAGE_CHANNEL_FD);
    mirage_link_open();
    if (!mirage_link.channel || copy < 0)
        mirage_die("afl-bridge is for `mirage` to run");
    dup2(copy, MIRAGE_CHANNEL_FD);
    close(copy);
    set_number(MIRAGE_LANE_ENV, mirage_link.lane - mirage_link.channel->lanes);
    if (mirage_link.variant != MIRAGE_SOURCE)
        mirage_die("AFL++ built it, and phantom and taint need a build with mirage-cc");
}

static uint32_t whole_steps(uint32_t size) {
    return (size + MAP_STEP - 1) / MAP_STEP * MAP_STEP;
}

/* The map, as a module of plain edges about which nothing else is known. Maxima are no edges. */
static void publish_map(const char *program, uint32_t size, bool has_maxima) {
    MirageChannel *channel = mirage_link.channel;
    if (channel->module_count)
        return;
    uint32_t edges = whole_steps(size), count = edges + (has_maxima ? MAXIMA_COUNTERS : 0);
    MirageUnit *unit = (MirageUnit *)channel->tables;
    MirageCounter *counters = (MirageCounter *)(unit + 1);
    *unit = (MirageUnit){.magic = MIRAGE_UNIT_MAGIC, .counter_count = count, .string_bytes = 8};
    unit->size = (uint32_t)(sizeof *unit + count * sizeof *counters + unit->string_bytes);
    for (uint32_t i = 0; i < count; i++)
        counters[i] =
            (MirageCounter){.kind = i < edges ? MIRAGE_COUNTER_EDGE : MIRAGE_COUNTER_TABLE};
    MirageModuleEntry *module = &channel->modules[0];
    *module = (MirageModuleEntry){.table_size = unit->size, .counter_count = count};
    mirage_copy_text(module->path, sizeof module->path, program);
    channel->module_count = 1;
}

/* A fork server cannot be silenced later, so one that fails is started again, to be heard. */
static void start_server(Bridge *bridge, char *const *argv) {
    MirageTokens *tokens = &mirage_link.channel->mutation.own_tokens;
    int ending = 0;
    if ((mirage_link.lane->kind != MIRAGE_FRESH &&
         afl_server_start(&bridge->server, argv, true, tokens, &ending)) ||
        afl_server_start(&bridge->server, argv, false, tokens, &ending))
        return;
    if (WIFSIGNALED(ending))
        mirage_die_by(WTERMSIG(ending));
    exit(WEXITSTATUS(ending));
}

static void end_all(int signal) {
    (void)signal;
    if (mirage_link.channel->endpoint.is_real)
        mirage_children_end(true); /* NOLINT(bugprone-signal-handler,cert-*): it is safe */
    kill(0, SIGKILL);
}

static void deliver(const Bridge *bridge, Input input) {
    if (bridge->server.shares_input) {
        bridge->input->size = (uint32_t)input.size;
        memcpy(bridge->input->data, input.data, input.size);
        return;
    }
    mirage_input_file_write(input);
    mirage_input_file_may_change();
}

static void judge_ending(int ending, bool resumed) {
    int signal = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
    bool by_fuzzer = signal == SIGKILL || signal == MIRAGE_STOP_SIGNAL;
    MirageStatus verdict = by_fuzzer ? mirage_batch_verdict() : MIRAGE_OK;
    /* What killed a persistent child without a verdict was meant for an earlier run. */
    if (verdict == MIRAGE_RETRY || (by_fuzzer && !verdict && resumed))
        mirage_batch_retry();
    else if (verdict)
        mirage_batch_finish(verdict, signal, 0);
    else if (WIFEXITED(ending))
        mirage_batch_finish(mirage_batch_is_crash_exit(WEXITSTATUS(ending)) ? MIRAGE_CRASH
                                                                            : MIRAGE_OK,
                            0, WEXITSTATUS(ending));
    else
        mirage_batch_finish(signal ? MIRAGE_CRASH : MIRAGE_OK, signal, 0);
}

/* Each value that is the highest so far hits a counter of its own, and so makes an entry. */
static void count_maxima(Bridge *bridge) {
    uint8_t *table = mirage_link.channel->counters + bridge->server.map_size;
    uint8_t *counters = mirage_link.channel->counters + whole_steps(bridge->server.map_size);
    uint64_t values[MAXIMA];
    memcpy(values, table, sizeof values);
    memset(table, 0, sizeof values);
    for (size_t slot = 0; slot < MAXIMA; slot++) {
        if (!values[slot] || values[slot] < bridge->maxima[slot])
            continue;
        bridge->maxima[slot] = values[slot];
        uint64_t hash = mirage_mix(mirage_mix(0, slot + 1), values[slot]);
        counters[hash % MAXIMA_COUNTERS] = (uint8_t)(1U << (hash >> 61));
    }
}

static void run_next(Bridge *bridge) {
    MirageLane *lane = mirage_link.lane;
    Input input = mirage_batch_await();
    bool resumed = bridge->child_waits;
    if (!resumed)
        lane->process_runs = 0;
    deliver(bridge, input);
    mirage_batch_begin(input, NULL, NULL);
    pid_t child;
    int ending;
    if (!afl_server_begin_run(&bridge->server, &child))
        end_all(0);
    lane->run_process = child;
    if (!afl_server_end_run(&bridge->server, &ending))
        end_all(0);
    bridge->child_waits = WIFSTOPPED(ending);
    if (!bridge->child_waits)
        lane->run_process = 0;
    else if (lane->kind == MIRAGE_FRESH && !mirage_link.channel->batch.goes_on)
        kill(child, SIGKILL);
    if (bridge->server.has_maxima)
        count_maxima(bridge);
    /* What follows the counters in their last step may be a table of another kind. */
    uint32_t size = bridge->server.map_size;
    memset(mirage_link.channel->counters + size, 0, -size % MAP_STEP);
    judge_ending(ending, resumed);
}

static void run_next_plainly(const Bridge *bridge, char **argv) {
    Input input = mirage_batch_await();
    mirage_link.lane->process_runs = 0;
    deliver(bridge, input);
    mirage_batch_begin(input, NULL, NULL);
    judge_ending(plain_run(__mirage_argv_call(argv)), false);
}

/* A build of mirage-cc records its crashes as a target's child does. */
static void prepare_for_real_socket(const char *program) {
    MirageLane *lane = mirage_link.lane;
    if (!has_mark(program, MIRAGE_LANE_ENV)) {
        preload_stack_recorder();
        return;
    }
    char mark[] = {(char)(MIRAGE_CHILD_LANE + (lane - mirage_link.channel->lanes)), '\0'};
    setenv(MIRAGE_LANE_ENV, mark, true);
    close(MIRAGE_CHANNEL_FD);
    append_to("LD_PRELOAD", getenv(AFL_PRELOAD_ENV));
    lane->checks_memory = is_set(MIRAGE_VARIANT_ENV) && !has_mark(program, "ASAN_OPTIONS");
}

static _Noreturn void serve_real_socket(char *const *argv) {
    prepare_for_real_socket(argv[0]);
    mirage_trace_start();
    mirage_input_file_start();
    publish_map(argv[0], MAP_STEP, false);
    mirage_batch_ready();
    for (;;) {
        Input input = mirage_batch_await();
        mirage_link.lane->process_runs = 0;
        mirage_input_file_prepare();
        mirage_input_file_may_change();
        mirage_batch_begin(input, NULL, NULL);
        int ending = real_peer_run(argv, input);
        if (WIFSIGNALED(ending))
            mirage_link.channel->failure.stacks[0].facts &= ~MIRAGE_FAULT_IN_CHILD;
        judge_ending(ending, false);
    }
}

int main(int argc, char **argv) {
    (void)argc;
    open_link();
    MirageChannel *channel = mirage_link.channel;
    signal(SIGPIPE, SIG_IGN);
    signal(MIRAGE_STOP_SIGNAL, end_all);
    prctl(PR_SET_PDEATHSIG, MIRAGE_STOP_SIGNAL);
    if (channel->endpoint.is_real)
        serve_real_socket(argv);
    if (channel->endpoint.role)
        mirage_die(
            "only a build with mirage-cc can, though `mirage repro --real-socket` takes any");

    /* In the place of this process's counters, where they are scanned like any others. */
    share_segment(AFL_MAP_ENV, sizeof channel->counters, channel->counters);
    set_number("AFL_MAP_SIZE", sizeof channel->counters);
    Bridge bridge = {.input = share_segment(AFL_INPUT_ENV, sizeof(SharedInput), NULL)};
    bool has_server = read_marks(argv[0]);
    mirage_link.lane->takes_options = !has_server;
    preload_stack_recorder();
    mirage_trace_start();
    mirage_input_file_start();
    mirage_input_file_write((Input){(const uint8_t *)"", 0});

    if (has_server)
        start_server(&bridge, argv);
    else
        plain_run_try(argv);
    mirage_scratch_folder_adopt(true);
    publish_map(argv[0], has_server ? bridge.server.map_size : MAP_STEP, bridge.server.has_maxima);
    if (mirage_link.lane->kind != MIRAGE_FRESH)
        mirage_link.lane->kind = MIRAGE_AFL;
    mirage_trace_discard();
    mirage_batch_ready();
    for (;;)
        if (has_server)
            run_next(&bridge);
        else
            run_next_plainly(&bridge, argv);
}
