/* A run ends by leaving the target's stack for the snapshot's, and the next begins by jumping back
 * to where `mirage_snapshot_serve` was called. Globals here are restored like the target's, so all
 * that must last lies in scratch memory. */
#include "runtime/snapshot/snapshot.h"

#include "runtime/base/link.h"
#include "runtime/failure/failure.h"
#include "runtime/failure/sanitizers.h"
#include "runtime/failure/stderr_tail.h"
#include "runtime/fast_io/memory_input.h"
#include "runtime/fast_io/skipped_output.h"
#include "runtime/files/input.h"
#include "runtime/server/batch.h"
#include "runtime/server/server.h"
#include "runtime/snapshot/descriptors.h"
#include "runtime/snapshot/mappings.h"
#include "runtime/snapshot/pages.h"
#include "runtime/snapshot/signals.h"
#include "runtime/snapshot/syscall_filter.h"
#include "runtime/snapshot/trapped_calls.h"
#include "runtime/x86_64/patched_syscalls.h"

#include <linux/audit.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xmmintrin.h>

#define STACK_SIZE (1U << 18)
/* A new process costs more under a snapshot than without. So the lane gives way if, after this
 * many runs that needed one, they are more than one in FORK_ODDS. */
#define TOLERATED_RENEWALS 16U
#define FORK_ODDS 4U
/* Shortcuts are given up when calls that cannot take one have trapped this often, and this many
 * times more for each run. */
#define TOLERATED_DETOURS 256U
#define DETOURS_PER_RUN 2U
/* The kernel's `si_code` for a trapped call. */
#define TRAPPED_BY_FILTER 1

typedef struct Snapshot {
    void *resume[5];
    uint8_t *stack_top;
    unsigned vector_control;
    uint16_t float_control;
    long faults;
    FILE *output, *errors; /* libc's own, which outlast `fclose` */
    bool takes_shortcuts;
    uint64_t detours;

    /* How the current run ended. */
    MirageStatus status;
    int signal, exit_code;
    bool in_handler;
    long lasting_call; /* the number of one that cannot be undone, plus one */
    /* Calls that are being handled outside a trap, where a signal can cut their records short. */
    volatile unsigned unfinished_calls;
} Snapshot;

static Snapshot *snapshot __attribute__((section(".data")));
static bool serving;

static _Noreturn void call_on_own_stack(void (*function)(void)) {
    __asm__ volatile("mov %0, %%rsp\n"
                     "call *%1"
                     :
                     : "r"(snapshot->stack_top), "r"(function)
                     : "memory");
    __builtin_unreachable();
}

/* The server forks another run process. If a run was begun, that one makes it again. */
static _Noreturn void retire(void) {
    mirage_link.channel->batch.running = false;
    for (;;)
        SYSCALL(SYS_exit_group, 0);
}

static _Noreturn void give_way(const char *what, const char *detail) {
    mirage_server_give_way(what, detail);
    retire();
}

static bool is_rescue(void) {
    return mirage_link.lane->kind == MIRAGE_IN_PROCESS;
}

static _Noreturn void begin_run(void) {
    if (is_rescue())
        __builtin_longjmp(snapshot->resume, 1);
    Input input = mirage_batch_await();
    const struct stat *file =
        snapshot->takes_shortcuts ? mirage_memory_input_begin(input) : mirage_input_write(input);
    mirage_batch_begin(input, file, NULL);
    __builtin_longjmp(snapshot->resume, 1);
}

static _Noreturn void renew(void) {
    MirageLane *lane = mirage_link.lane;
    lane->renewals++;
    if (lane->renewals < TOLERATED_RENEWALS || lane->renewals * FORK_ODDS < lane->restorations)
        retire();
    char detail[64];
    if (snapshot->lasting_call)
        snprintf(detail, sizeof detail, "with system call %ld", snapshot->lasting_call - 1);
    give_way("the target keeps changing what snapshot cannot restore ",
             snapshot->lasting_call ? detail : "in its limits or heap");
}

static void restore_float_state(void) {
    _mm_setcsr(snapshot->vector_control);
    __asm__ volatile("fnclex; emms; fldcw %0" : : "m"(snapshot->float_control));
}

static _Noreturn void finish_run(void) {
    if (!mirage_link.channel->batch.running)
        retire();
    mirage_link.lane->restorations++;
    mirage_signals_restore(snapshot->in_handler);
    struct rusage usage = {0};
    SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage);
    bool too_large = mirage_batch_over_memory(usage.ru_maxrss);
    if (too_large && mirage_link.lane->process_runs)
        retire();
    if (too_large && snapshot->status == MIRAGE_OK)
        snapshot->status = MIRAGE_OUT_OF_MEMORY;
    mirage_batch_finish(snapshot->status, snapshot->signal, snapshot->exit_code);
    if (too_large || snapshot->unfinished_calls)
        retire();

    long faults = usage.ru_minflt + usage.ru_majflt;
    if (snapshot->lasting_call || !mirage_traps_restore())
        renew();
    mirage_mappings_restore();
    mirage_descriptors_restore(!mirage_memory_input_was_alone());
    if (!mirage_pages_restore(faults != snapshot->faults))
        renew();
    snapshot->faults = faults;
    restore_float_state();
    begin_run();
}

static _Noreturn void end_run(MirageStatus status, int signal, int exit_code, bool in_handler) {
    snapshot->status = status;
    snapshot->signal = signal;
    snapshot->exit_code = exit_code;
    snapshot->in_handler = in_handler;
    call_on_own_stack(finish_run);
}

static void on_failure(MirageStatus status, int signal) {
    end_run(status, signal, 0, true);
}

static long make_undoable(SystemCall *call) {
    const char *obstacle = mirage_traps_obstacle(call);
    if (obstacle)
        give_way("the target ", obstacle);
    snapshot->unfinished_calls++;
    long result = mirage_traps_handle(call);
    snapshot->unfinished_calls--;
    if (call->lasting) {
        snapshot->lasting_call = call->number + 1;
        mirage_memory_input_step_back();
    }
    return result;
}

static bool is_discarded(const SystemCall *call) {
    return call->number == SYS_write && mirage_descriptors_is_null((int)call->arguments[0]) &&
           (unsigned long)call->arguments[2] <= MIRAGE_MAX_INPUT;
}

static long discard(const SystemCall *call) {
    Range text = {(uintptr_t)call->arguments[1],
                  (uintptr_t)(call->arguments[1] + call->arguments[2])};
    const Mapping *mapping =
        call->arguments[0] == STDERR_FILENO ? mirage_pages_mapping(text) : NULL;
    if (mapping && mapping->readable)
        mirage_errors_note(address_pointer(text.start), text.end - text.start);
    return call->arguments[2];
}

static long on_shortcut(SystemCall *call) {
    bool harmless = mirage_filter_is_harmless(call);
    long result;
    if (!harmless && !mirage_traps_allow_shortcut(call->number))
        return mirage_patched_syscall_decline(call);
    if (is_discarded(call))
        return discard(call);
    if (mirage_memory_input_serve(call, &result))
        return result;
    return harmless ? call_forward(call) : make_undoable(call);
}

static bool take_shortcut(const SystemCall *call) {
    bool harmless = mirage_filter_is_harmless(call);
    if (!snapshot->takes_shortcuts || !(harmless || mirage_traps_allow_shortcut(call->number)))
        return false;
    MirageLane *lane = mirage_link.lane;
    if (!mirage_patched_syscall_take(call) && harmless &&
        ++snapshot->detours > TOLERATED_DETOURS + (uint64_t)DETOURS_PER_RUN * lane->process_runs) {
        lane->without_fast_io = true;
        retire();
    }
    return true;
}

static void on_trap(int signal, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != TRAPPED_BY_FILTER || info->si_arch != AUDIT_ARCH_X86_64)
        mirage_die_by(signal);
    SystemCall call = {.number = info->si_syscall,
                       .arguments = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                                     registers[REG_R10], registers[REG_R8], registers[REG_R9]},
                       .context = context};
    if (call.number == SYS_exit_group || call.number == SYS_exit)
        end_run(mirage_batch_status_of_exit(), 0, (int)call.arguments[0], true);
    if (take_shortcut(&call))
        return;
    long result;
    registers[REG_RAX] = mirage_memory_input_serve(&call, &result) ? result : make_undoable(&call);
}

static void drop_unread_output(FILE *stream) {
    if (mirage_descriptors_is_null(fileno_unlocked(stream)))
        __fpurge(stream);
}

/* The last of the handlers that `exit` calls. It does what `exit` has left to do, and so saves the
 * trap, which costs more than all the rest of a short run. */
static void on_exit_handlers_done(int exit_code, void *unused) {
    (void)unused;
    if (!serving)
        return;
    drop_unread_output(snapshot->output);
    drop_unread_output(snapshot->errors);
    fflush(NULL);
    end_run(mirage_batch_status_of_exit(), 0, exit_code, false);
}

/* In a dynamic program this runs before any handler is registered, even that of the destructors. */
static void before_libraries(int argc, char **argv, char **environment) {
    (void)argc, (void)argv;
    if (mirage_has_sanitizer() || !getauxval(AT_BASE))
        return;
    for (; *environment; environment++)
        if (strncmp(*environment, MIRAGE_LANE_ENV "=", sizeof MIRAGE_LANE_ENV) == 0)
            on_exit(on_exit_handlers_done, NULL);
}

static void (*const preinit)(int, char **, char **)
    __attribute__((section(".preinit_array"), used)) = before_libraries;

void mirage_snapshot_start(void) {
    snapshot = mirage_scratch(sizeof *snapshot);
    snapshot->stack_top = (uint8_t *)mirage_scratch(STACK_SIZE) + STACK_SIZE;
    mirage_pages_start();
    mirage_mappings_start();
    mirage_signals_start();
    mirage_traps_start();
    mirage_filter_start();
    mirage_patched_syscall_start(on_shortcut);
    mirage_memory_input_start();
    mirage_skipped_output_start();
}

static _Noreturn void take_snapshot(void) {
    struct sigaction trap = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&trap.sa_mask);
    mirage_sigaction(SIGSYS, &trap, NULL);
    mirage_failure_divert(on_failure);
    serving = true;
    snapshot->output = stdout;
    snapshot->errors = stderr;
    snapshot->vector_control = _mm_getcsr();
    __asm__ volatile("fnstcw %0" : "=m"(snapshot->float_control));

    /* The taint variant follows the input by asking the kernel about descriptors. */
    snapshot->takes_shortcuts =
        !mirage_link.lane->without_fast_io && mirage_link.variant != MIRAGE_TAINT;
    if (snapshot->takes_shortcuts)
        mirage_skipped_output_apply();
    mirage_signals_save();
    mirage_descriptors_rewind();
    if (!mirage_descriptors_save())
        give_way("the target opens too many descriptors ", "before main()");
    if (!mirage_pages_save())
        give_way("the target's memory cannot be followed in ", "/proc/self/pagemap");
    if (!mirage_filter_install(mirage_descriptors_first_free(), snapshot->takes_shortcuts))
        give_way("this system does not allow ", "seccomp filters");
    begin_run();
}

__attribute__((noinline)) void mirage_snapshot_serve(void) {
    if (!__builtin_setjmp(snapshot->resume))
        call_on_own_stack(take_snapshot);
}
