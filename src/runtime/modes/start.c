#include "runtime/modes/start.h"

#include "runtime/afl_macros/waiting.h"
#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/system.h"
#include "runtime/coverage/modules.h"
#include "runtime/coverage/trace.h"
#include "runtime/failure/failure.h"
#include "runtime/failure/stderr_tail.h"
#include "runtime/files/early_pipes.h"
#include "runtime/files/input_file.h"
#include "runtime/files/scratch_folder.h"
#include "runtime/memory/memory.h"
#include "runtime/modes/deferral.h"
#include "runtime/modes/fork.h"
#include "runtime/modes/fresh.h"
#include "runtime/modes/in_process.h"
#include "runtime/modes/libc_warmup.h"
#include "runtime/modes/snapshot.h"
#include "runtime/options/options.h"
#include "runtime/server/children.h"
#include "runtime/server/server.h"
#include "runtime/snapshot/descriptors.h"
#include "runtime/sockets/sockets.h"
#include "runtime/threads/interception.h"
#include "runtime/variants/hooks.h"
#include "runtime/variants/plain_readers.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel leaves at least 128 MB below the stack, whatever its limit was at the start. */
#define VARIANT_STACK ((rlim_t)96 << 20)

/* One way to make runs. Its functions that serve are called in a new run process. */
typedef struct RunMode {
    /* Returns once for each run of a main(), when that has begun. */
    void (*serve_main)(void);
    /* Never returns. */
    void (*serve_harness)(MirageHarness *harness);
    /* Says why the target needs a fork for each run instead, or returns NULL. It may be NULL. */
    const char *(*obstacle)(void);
    /* Whether __AFL_LOOP makes another pass. Without it, the loop always does. */
    bool (*goes_on)(void);
    /* Output is thrown away, and the server does what every run would repeat. */
    bool is_tuned;
} RunMode;

static const RunMode modes[] = {
    [MIRAGE_SNAPSHOT] = {mirage_snapshot_serve, mirage_in_process_serve,
                         .obstacle = mirage_snapshot_obstacle, .is_tuned = true},
    [MIRAGE_FORK] = {mirage_fork_serve, mirage_in_process_serve, .is_tuned = true},
    [MIRAGE_IN_PROCESS] = {mirage_fork_serve, mirage_in_process_serve, .is_tuned = true},
    [MIRAGE_FRESH] = {mirage_fork_serve, mirage_fresh_serve, .goes_on = mirage_fresh_goes_on},
};

/* A lane's kind changes when it falls back to forks, and the target can overwrite it. */
static const RunMode *current_mode(void) {
    uint32_t kind = mirage_link.lane->kind;
    bool has_row = kind < sizeof modes / sizeof *modes && modes[kind].serve_main;
    return &modes[has_row ? kind : MIRAGE_FORK];
}

/* The other variants' frames are larger, and a recursion that fits the source must fit them. */
static void widen_stack(void) {
    struct rlimit limit = {0};
    if (SYSCALL(SYS_getrlimit, RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= VARIANT_STACK)
        return;
    limit.rlim_cur = limit.rlim_max < VARIANT_STACK ? limit.rlim_max : VARIANT_STACK;
    SYSCALL(SYS_setrlimit, RLIMIT_STACK, &limit);
}

/* A program that is run by itself makes a single run, whose input is standard input. */
static void begin_alone(const VariantHooks *hooks) {
    widen_stack();
    struct stat file = {0};
    long input = -1;
    if (hooks->follows_input && SYSCALL(SYS_fstat, STDIN_FILENO, &file) == 0 &&
        S_ISREG(file.st_mode) && file.st_size <= MIRAGE_MAX_INPUT)
        input = SYSCALL(SYS_mmap, NULL, file.st_size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    VariantRun run = {.input = {(const uint8_t *)"", 0}};
    if (input >= 0)
        run = (VariantRun){.input = {address_pointer((uintptr_t)input), (size_t)file.st_size},
                           .file = &file};
    hooks->begin(&run);
}

static void choose_mode(void) {
    MirageLane *lane = mirage_link.lane;
    if (&mirage_is_harness && !lane->plain_main && lane->kind != MIRAGE_FRESH)
        lane->kind = MIRAGE_IN_PROCESS;
    const char *obstacle = current_mode()->obstacle ? current_mode()->obstacle() : NULL;
    if (obstacle)
        mirage_server_fall_back("the target ", obstacle);
}

static void prepare_main(void);
static void serve_main(void);

/* Even a constructor may open the socket. */
static void stand_in_for_socket(void) {
    if (&mirage_is_harness)
        mirage_die("a harness takes its input as an argument, so drop --listen or --connect");
    mirage_link.lane->plain_main = true;
    prepare_main();
    mirage_sockets_start(serve_main);
}

/* Runs before any instrumented code: from the first module's registration, if there is one. */
static void start(void) {
    static bool started;
    if (started)
        return;
    started = true;
    mirage_link_open();
    mirage_memory_start();
    if (mirage_link.channel) {
        choose_mode();
        mirage_children_start();
        mirage_scratch_folder_start();
        mirage_trace_start();
    }
    mirage_failure_start();
    const VariantHooks *hooks = mirage_hooks();
    if (hooks)
        hooks->start(mirage_link.channel);
    if (mirage_hooks_follow_input())
        mirage_plain_readers_start(&mirage_is_harness);
    if (hooks && !mirage_link.channel)
        begin_alone(hooks);
    if (mirage_link_has_endpoint())
        stand_in_for_socket();
    else if (mirage_link.channel && mirage_link.lane->intercepts && !mirage_link.lane->fork_early)
        mirage_interception_start();
    if (mirage_link.channel && mirage_link.lane->fork_early) {
        mirage_server_run();
        mirage_scratch_folder_renew();
    }
}

void __mirage_register(const MirageModule *module) {
    int saved = errno;
    start();
    mirage_memory_add_module(module);
    mirage_modules_add(module);
    errno = saved;
}

void mirage_start_before_thread(void) {
    int saved = errno;
    start();
    if (mirage_link.crash_lane)
        mirage_link.crash_lane->has_threads = true;
    errno = saved;
}

static void prepare_runs(void) {
    MirageLane *lane = mirage_link.lane;
    if (!lane->fork_early && !mirage_link_has_endpoint() &&
        (mirage_server_has_threads() || !mirage_early_pipes_save())) {
        lane->fork_early = lane->kind != MIRAGE_SNAPSHOT || lane->intercepts;
        lane->intercepts = !lane->fork_early;
        SYSCALL(SYS_exit_group, 0);
    }
    mirage_scratch_folder_adopt(true);
    mirage_sanitizers_start();
    mirage_failure_watch();
    if (current_mode()->is_tuned)
        mirage_stderr_tail_silence();
}

static void fork_run_processes(void) {
    if (mirage_link.lane->fork_early)
        mirage_trace_end_startup();
    else
        mirage_server_run();
}

void mirage_start_run_process(void) {
    prepare_runs();
    fork_run_processes();
}

static void prepare_main(void) {
    mirage_link.lane->takes_options = mirage_options_are_taken();
    mirage_descriptors_start();
    mirage_input_file_start();
    if (current_mode()->is_tuned && mirage_sanitizers_allow_snapshot()) {
        mirage_libc_warmup();
        mirage_snapshot_start();
    }
    prepare_runs();
}

static void serve_main(void) {
    fork_run_processes();
    current_mode()->serve_main();
    mirage_early_pipes_restore();
    mirage_interception_begin_run();
}

void mirage_start_main(void) {
    prepare_main();
    serve_main();
}

/* The search for leaks takes every block from before the snapshot to be a global's. */
static bool can_defer(void) {
    const MirageLane *lane = mirage_link.lane;
    return lane->may_defer && lane->kind == MIRAGE_SNAPSHOT && !mirage_sanitizers_any_heavy();
}

bool mirage_start_loop_goes_on(void) {
    const RunMode *mode = current_mode();
    return !mode->goes_on || mode->goes_on();
}

/* The runtime is linked last, so this follows the target's constructors. */
__attribute__((constructor)) static void last_constructor(void) {
    int saved = errno;
    start();
    mirage_failure_watch();
    mirage_memory_check_libraries();
    const MirageLane *lane =
        mirage_link.channel && !mirage_link_has_endpoint() ? mirage_link.lane : NULL;
    bool starts_itself = &mirage_is_harness || &mirage_is_deferred;
    if (lane && (lane->plain_main || (!starts_itself && !lane->has_late_macros))) {
        prepare_main();
        if (!can_defer() || !mirage_deferral_start(serve_main))
            serve_main();
    } else if (lane && !starts_itself) {
        mirage_afl_macro_prepare();
    }
    errno = saved;
}

void mirage_start_harness(MirageHarness *harness) {
    if (!mirage_link.channel)
        return;
    mirage_start_run_process();
    mirage_scratch_folder_renew();
    mirage_harness_call_start();
    current_mode()->serve_harness(harness);
}

void mirage_start_harness_alone(MirageHarness *harness, const uint8_t *data, size_t size) {
    Input input = {data, size};
    uint8_t *copy = mirage_harness_call_copy(input);
    if (mirage_hooks() && size <= MIRAGE_MAX_INPUT)
        mirage_hooks()->begin(&(VariantRun){.input = input, .argument = copy});
    mirage_harness_call(harness, copy, size);
}
