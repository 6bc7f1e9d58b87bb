#include "runtime/failure/stack.h"

#include "runtime/base/link.h"
#include "runtime/base/loaded_image.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/system.h"
#include "runtime/failure/stderr_tail.h"
#include "runtime/x86_64/context.h"

#include <errno.h>

/* More frames in a signature tell more bugs apart, and make more signatures of one bug. An abort
 * lies under frames of libc and of the C++ runtime, and a report under those of the sanitizer. */
#define FAULT_FRAMES 6U
#define ABORT_FRAMES 14U
#define REPORT_FRAMES 18U
/* A hang is caught anywhere in its loop, so only its outermost frames say where it is. */
#define HANG_FRAMES 8U
/* The red zone, and a stack probe's step. */
#define BELOW_STACK_POINTER (MIRAGE_PAGE + CONTEXT_RED_ZONE)
#define LARGEST_FRAME (UINT64_C(1) << 36)

/* Where a verdict found the run. */
static StackWalk stopped;

static uint64_t sign(const uintptr_t *addresses, size_t count) {
    uint64_t signature = 0;
    for (size_t i = 0; i < count; i++) {
        LoadedImage image = mirage_loaded_image_at(addresses[i]);
        signature = mirage_mix(signature, image.name ? addresses[i] - image.bias : 0);
    }
    return signature;
}

/* Leaves out the addresses that belong to no file. */
static uint32_t name_frames(MirageFrame *frames, const uintptr_t *addresses, size_t count) {
    uint32_t named = 0;
    for (size_t i = 0; i < count; i++) {
        LoadedImage image = mirage_loaded_image_at(addresses[i]);
        if (!image.name)
            continue;
        MirageFrame *frame = &frames[named++];
        frame->address = addresses[i] - image.bias;
        mirage_loaded_image_path(&image, frame->module, sizeof frame->module);
    }
    return named;
}

static void list_frames(MirageStack *stack, const StackWalk *walk) {
    stack->frame_count = name_frames(stack->frames, walk->addresses, walk->count);
    stack->facts = walk->broken || stack->frame_count < walk->count ? MIRAGE_FAULT_BROKEN : 0;
    stack->memory.kind = MIRAGE_NO_MEMORY_ERROR;
}

/* A push or a call faults just below the stack pointer. A large frame takes the pointer itself out
 * of the stack, which tells it from an overrun that leaves the stack at its other end. */
bool mirage_stack_has_overflowed(Interruption crash) {
    const siginfo_t *info = crash.info;
    uintptr_t pointer = mirage_context_stack(crash.context), address = (uintptr_t)info->si_addr;
    if (info->si_signo != SIGSEGV || info->si_code <= 0 || info->si_code == SI_KERNEL ||
        address == mirage_context_instruction(crash.context))
        return false;
    if (address < pointer)
        return pointer - address <= BELOW_STACK_POINTER;
    /* With no such operation, the kernel reads the set and then refuses. */
    return address - pointer < LARGEST_FRAME &&
           SYSCALL(SYS_rt_sigprocmask, -1, pointer, NULL, sizeof(SignalSet)) == -EFAULT;
}

static uint32_t access_of(Interruption crash) {
    const siginfo_t *info = crash.info;
    if ((info->si_signo != SIGSEGV && info->si_signo != SIGBUS) || info->si_code <= 0)
        return 0;
    uint32_t access = mirage_context_access(crash.context);
    return access | (access && info->si_code == SEGV_MAPERR ? MIRAGE_FAULT_UNMAPPED : 0);
}

static size_t frames_in_signature(int signal) {
    if (signal != SIGABRT)
        return FAULT_FRAMES;
    return mirage_sanitizers_any() ? REPORT_FRAMES : ABORT_FRAMES;
}

/* A recursion may end anywhere in its cycle. Its lowest call is the same every time. */
static uint64_t sign_recursion(const StackWalk *walk) {
    size_t lowest = walk->count / 2;
    for (size_t i = lowest; i < walk->count; i++)
        lowest = walk->addresses[i] < walk->addresses[lowest] ? i : lowest;
    return ~sign(walk->addresses + lowest, 1);
}

static bool is_fresh(void) {
    return mirage_link.crash_lane->kind == MIRAGE_FRESH;
}

/* For the failure whose signature has been set. Returns NULL if its stack is not wanted. */
static MirageStack *keep_stack(Interruption at, int signal, StackWalk *walk) {
    MirageFailure *failure = &mirage_link.crash_channel->failure;
    uint64_t signature = mirage_mix(failure->signature, MIRAGE_CRASH << 8 | signal);
    MirageStack *stack = &failure->stacks[is_fresh() ? 0 : signature % MIRAGE_MAX_STACKS];
    if (!is_fresh() &&
        (stack->signature == signature || mirage_link.crash_lane->variant != MIRAGE_SOURCE))
        return NULL;
    if (walk->count == walk->wanted && walk->wanted < MIRAGE_MAX_FRAMES)
        mirage_unwind(at, MIRAGE_MAX_FRAMES, walk);
    list_frames(stack, walk);
    stack->errors_size = is_fresh() ? 0 : (uint32_t)mirage_stderr_tail_take(stack->errors);
    stack->signature = signature;
    return stack;
}

void mirage_stack_record_crash(Interruption crash, uint32_t facts) {
    MirageFailure *failure = &mirage_link.crash_channel->failure;
    int signal = crash.info->si_signo;
    bool overflowed = failure->overflowed = mirage_stack_has_overflowed(crash);
    facts |= overflowed ? MIRAGE_FAULT_OVERFLOWED : access_of(crash);
    StackWalk walk;
    mirage_unwind(crash, is_fresh() || overflowed ? MIRAGE_MAX_FRAMES : frames_in_signature(signal),
                  &walk);
    failure->signature = overflowed ? sign_recursion(&walk) : sign(walk.addresses, walk.count);
    MirageStack *stack = keep_stack(crash, signal, &walk);
    if (stack) {
        stack->facts |= facts;
        stack->address = (uintptr_t)crash.info->si_addr;
    }
}

void mirage_stack_record_finding(Interruption at, const MemoryFinding *finding, uint32_t facts) {
    StackWalk walk;
    mirage_unwind(at, is_fresh() ? MIRAGE_MAX_FRAMES : FAULT_FRAMES, &walk);
    mirage_link.crash_channel->failure.signature =
        mirage_mix(sign(walk.addresses, walk.count),
                   (uint64_t)finding->error.kind << 1 | finding->error.writes);
    MirageStack *stack = keep_stack(at, SIGABRT, &walk);
    if (!stack)
        return;
    stack->facts |= facts;
    stack->memory = finding->error;
    for (unsigned event = 0; event < MIRAGE_ORIGINS; event++)
        stack->origin_counts[event] =
            name_frames(stack->origins[event], finding->origins[event].addresses,
                        finding->origins[event].count);
}

/* Then all frames are libc's, but for the outermost. */
static bool has_left_main(const StackWalk *walk) {
    uintptr_t libc = mirage_loaded_image_at(walk->addresses[0]).bias;
    size_t inner = 1;
    while (inner < walk->count && mirage_loaded_image_at(walk->addresses[inner]).bias == libc)
        inner++;
    return inner > 1 && inner + 1 == walk->count && walk->count < walk->wanted;
}

void mirage_stack_record_exit(Interruption at) {
    extern int main(int count, char **arguments) __attribute__((weak, visibility("default")));
    StackWalk walk;
    mirage_unwind(at, is_fresh() ? MIRAGE_MAX_FRAMES : FAULT_FRAMES, &walk);
    if (main && has_left_main(&walk)) {
        walk.addresses[0] = (uintptr_t)main;
        walk.count = 1;
    }
    mirage_link.crash_channel->failure.signature = sign(walk.addresses, walk.count);
    keep_stack(at, 0, &walk);
}

void mirage_stack_record_stop(Interruption stop) {
    MirageFailure *failure = &mirage_link.channel->failure;
    mirage_unwind(stop, MIRAGE_MAX_FRAMES, &stopped);
    size_t first = stopped.count > HANG_FRAMES ? stopped.count - HANG_FRAMES : 1;
    failure->signature = sign(stopped.addresses + first, stopped.count - first);
    if (mirage_link.lane->kind == MIRAGE_FRESH)
        list_frames(&failure->stacks[0], &stopped);
}

void mirage_stack_narrow(Interruption stop) {
    StackWalk now;
    mirage_unwind(stop, MIRAGE_MAX_FRAMES, &now);
    /* Stacks are compared from their outer ends, which a deep one lacks. */
    if (now.count == MIRAGE_MAX_FRAMES || stopped.count == MIRAGE_MAX_FRAMES)
        return;
    size_t same = 0;
    while (same < now.count && same < stopped.count &&
           now.addresses[now.count - 1 - same] == stopped.addresses[stopped.count - 1 - same])
        same++;
    /* The first frames that differ were called from one place, and so are in one function. */
    if (!same || same + 1 >= stopped.count)
        return;
    for (size_t i = 0; i <= same; i++)
        stopped.addresses[i] = stopped.addresses[stopped.count - 1 - same + i];
    stopped.count = same + 1;
    list_frames(&mirage_link.channel->failure.stacks[0], &stopped);
}
