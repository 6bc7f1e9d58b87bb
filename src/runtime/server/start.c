#include "runtime/server/start.h"

#include "runtime/base/link.h"
#include "runtime/base/system.h"
#include "runtime/failure/failure.h"
#include "runtime/failure/sanitizers.h"
#include "runtime/failure/stderr_tail.h"
#include "runtime/files/created_files.h"
#include "runtime/files/input.h"
#include "runtime/files/scratch_folder.h"
#include "runtime/phantom/phantom.h"
#include "runtime/server/batch.h"
#include "runtime/server/children.h"
#include "runtime/server/libc_warmup.h"
#include "runtime/server/modules.h"
#include "runtime/server/server.h"
#include "runtime/server/trace.h"
#include "runtime/snapshot/descriptors.h"
#include "runtime/snapshot/snapshot.h"
#include "runtime/taint/taint.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel leaves at least 128 MB below the stack, whatever its limit was at the start. */
#define VARIANT_STACK ((rlim_t)96 << 20)

/* NOLINTNEXTLINE(bugprone-reserved-identifier): MemorySanitizer's name */
extern void __msan_unpoison_param(size_t count) __attribute__((weak));

static void start_variant(void) {
    MirageChannel *channel = mirage_link.channel;
    if (mirage_link.variant == MIRAGE_PHANTOM)
        mirage_phantom_start(channel ? &channel->phantom : mirage_scratch(sizeof channel->phantom),
                             channel ? channel->controls : NULL);
    else if (mirage_link.variant == MIRAGE_TAINT)
        mirage_taint_start(channel ? &channel->taint : mirage_scratch(sizeof channel->taint));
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
static void begin_alone(void) {
    struct stat file = {0};
    if (mirage_link.variant != MIRAGE_SOURCE)
        widen_stack();
    if (mirage_link.variant == MIRAGE_PHANTOM)
        mirage_phantom_begin(0);
    if (mirage_link.variant != MIRAGE_TAINT)
        return;
    long input = -1;
    if (SYSCALL(SYS_fstat, STDIN_FILENO, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_size <= MIRAGE_MAX_INPUT)
        input = SYSCALL(SYS_mmap, NULL, file.st_size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    if (input < 0)
        mirage_taint_begin((const uint8_t *)"", 0, NULL, NULL);
    else
        mirage_taint_begin(address_pointer((uintptr_t)input), (size_t)file.st_size, &file, NULL);
}

static void choose_kind(void) {
    MirageLane *lane = mirage_link.lane;
    if (&mirage_is_harness && !lane->plain_main && lane->kind != MIRAGE_FRESH)
        lane->kind = MIRAGE_IN_PROCESS;
    else if (lane->kind == MIRAGE_SNAPSHOT && mirage_has_heavy_sanitizer())
        mirage_server_give_way("the target is built with ", "a sanitizer");
    else if (lane->kind == MIRAGE_SNAPSHOT && lane->fork_early)
        mirage_server_give_way("the target starts threads ", "before main()");
}

/* Runs before any instrumented code: from the first module's registration, if there is one. */
static void start(void) {
    static bool started;
    if (started)
        return;
    started = true;
    mirage_link_open();
    if (mirage_link.channel) {
        choose_kind();
        mirage_children_start();
        mirage_folder_start();
        mirage_trace_start();
    }
    mirage_failure_start();
    start_variant();
    if (!mirage_link.channel) {
        begin_alone();
    } else if (mirage_link.lane->fork_early) {
        mirage_server_run();
        mirage_folder_renew();
    }
}

void __mirage_register(const MirageModule *module) {
    int saved = errno;
    start();
    mirage_modules_add(module);
    errno = saved;
}

void mirage_enter_runner(void) {
    MirageLane *lane = mirage_link.lane;
    if (!lane->fork_early && mirage_server_has_threads()) {
        lane->fork_early = true;
        SYSCALL(SYS_exit_group, 0);
    }
    mirage_folder_adopt(true);
    mirage_sanitizers_start();
    mirage_failure_watch();
    if (lane->kind != MIRAGE_FRESH)
        mirage_errors_silence();
    if (lane->fork_early)
        mirage_trace_end_startup();
    else
        mirage_server_run();
}

void mirage_serve_main(void) {
    mirage_descriptors_start();
    mirage_input_start();
    if (mirage_link.lane->kind != MIRAGE_FRESH && !mirage_has_heavy_sanitizer()) {
        mirage_warm_libc();
        mirage_snapshot_start();
    }
    mirage_enter_runner();
    if (mirage_link.lane->kind == MIRAGE_SNAPSHOT) {
        mirage_snapshot_serve();
        return;
    }
    Input input = mirage_batch_await();
    const struct stat *file = mirage_input_write(input);
    mirage_input_suspect();
    mirage_descriptors_rewind();
    mirage_batch_begin(input, file, NULL);
}

/* The runtime is linked last, so this follows the target's constructors. */
__attribute__((constructor)) static void last_constructor(void) {
    int saved = errno;
    start();
    mirage_failure_watch();
    if (mirage_link.channel &&
        (mirage_link.lane->plain_main || (!&mirage_is_harness && !&mirage_is_deferred)))
        mirage_serve_main();
    errno = saved;
}

/* A block of exactly the input's size lets a sanitizer see a read past its end. */
static uint8_t *copy_input(Input input) {
    uint8_t *copy = malloc(input.size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    if (!copy)
        mirage_die("no memory for the input");
    return memcpy(copy, input.data, input.size);
}

static int call_harness(MirageHarness *harness, uint8_t *copy, size_t size) {
    if (__msan_unpoison_param)
        __msan_unpoison_param(2);
    int answer = harness(copy, size);
    free(copy);
    return answer;
}

static bool is_child;

static void note_fork(void) {
    is_child = true;
}

typedef struct StartTrial {
    MirageHarness *harness;
    Input input;
} StartTrial;

/* A child that returns from the harness must not go on to take inputs. */
static int call_in_runner(const StartTrial *trial, uint8_t *copy) {
    int answer = call_harness(trial->harness, copy, trial->input.size);
    if (is_child)
        _exit(0);
    return answer;
}

static void repeat(void *context) {
    const StartTrial *trial = context;
    call_in_runner(trial, copy_input(trial->input));
}

static _Noreturn void serve_fresh(MirageHarness *harness) {
    for (;;) {
        StartTrial trial = {harness, mirage_batch_await()};
        uint8_t *copy = copy_input(trial.input);
        mirage_batch_begin(trial.input, NULL, copy);
        mirage_link.lane->harness_exited = false;
        mirage_link.lane->is_in_harness = true;
        call_in_runner(&trial, copy);
        mirage_link.lane->is_in_harness = false;
        if (!mirage_link.channel->batch.goes_on) {
            mirage_link.lane->heap_kb = mirage_sanitizers_heap_kb();
            exit(0); /* where a sanitizer looks for leaks */
        }
        mirage_batch_finish(MIRAGE_OK, 0, 0);
    }
}

/* Returns again after each run that fails, with the process as good as a new fork. */
static void prepare_rescue(void) {
    mirage_descriptors_start();
    mirage_snapshot_start();
    mirage_created_files_start();
    mirage_snapshot_serve();
    mirage_folder_renew();
    mirage_created_files_looks = 1; /* the notice that was asked for may have come */
}

void mirage_serve_harness(MirageHarness *harness) {
    if (!mirage_link.channel)
        return;
    mirage_enter_runner();
    mirage_folder_renew();
    pthread_atfork(NULL, NULL, note_fork);
    if (mirage_link.lane->kind == MIRAGE_FRESH)
        serve_fresh(harness);
    if (mirage_link.lane->rescue == MIRAGE_RESCUE_ON)
        prepare_rescue();
    else
        mirage_created_files_start();
    for (;;) {
        StartTrial trial = {harness, mirage_batch_await()};
        uint8_t *copy = copy_input(trial.input);
        mirage_batch_begin(trial.input, NULL, copy);
        int answer = call_in_runner(&trial, copy);
        mirage_batch_finish(answer == -1 ? MIRAGE_REJECTED : MIRAGE_OK, 0, 0);
        if (mirage_created_files_looks)
            mirage_created_files_clear(repeat, &trial);
    }
}

void mirage_run_harness(MirageHarness *harness, const uint8_t *data, size_t size) {
    uint8_t *copy = copy_input((Input){data, size});
    if (mirage_link.variant == MIRAGE_PHANTOM)
        mirage_phantom_begin(0);
    else if (mirage_link.variant == MIRAGE_TAINT && size <= MIRAGE_MAX_INPUT)
        mirage_taint_begin(data, size, NULL, copy);
    call_harness(harness, copy, size);
}
