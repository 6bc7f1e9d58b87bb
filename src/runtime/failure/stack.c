#include "runtime/failure/stack.h"

#include "runtime/base/link.h"
#include "runtime/base/loaded_image.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/system.h"
#include "runtime/failure/stderr_tail.h"
#include "runtime/x86_64/context.h"

#include <errno.h>
#include <unwind.h>

/* At most this many frames belong to handlers. */
#define HANDLER_FRAMES 256U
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

/* The frames from the one at `first` outwards. */
typedef struct StackWalk {
    uintptr_t first;
    size_t wanted, passed, count;
    bool broken;
    uintptr_t addresses[MIRAGE_MAX_FRAMES];
} StackWalk;

static _Thread_local void **volatile recovery __attribute__((tls_model("initial-exec")));
/* Where a verdict found the run. */
static StackWalk stopped;

void mirage_stack_recover(void) {
    if (recovery)
        __builtin_longjmp(recovery, 1);
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *context) {
    StackWalk *walk = context;
    int is_exact = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);
    if (!walk->count && address != walk->first)
        return ++walk->passed < HANDLER_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    if (!address)
        return _URC_END_OF_STACK;
    walk->addresses[walk->count++] = address - !is_exact;
    return walk->count < walk->wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* After a call to nowhere, the unwinder needs the caller's state. */
static void undo_wild_call(Interruption at) {
    if (at.info->si_signo == SIGSEGV &&
        (uintptr_t)at.info->si_addr == mirage_context_instruction(at.context))
        mirage_context_undo_call(at.context);
}

/* With a context, starts at the frame that it interrupted. */
static __attribute__((noinline)) void unwind(StackWalk *walk, Interruption at) {
    void *jump[5];
    if (__builtin_setjmp(jump)) {
        walk->broken = true;
    } else {
        recovery = jump;
        if (at.context) {
            undo_wild_call(at);
            walk->first = mirage_context_instruction(at.context);
        }
        _Unwind_Backtrace(visit, walk);
    }
    recovery = NULL;
}

/* Finds at least one frame. */
static void walk_from(Interruption at, size_t wanted, StackWalk *walk) {
    walk->wanted = wanted;
    walk->passed = walk->count = 0;
    walk->broken = false;
    unwind(walk, at);
    if (!walk->count)
        walk->addresses[walk->count++] = mirage_context_instruction(at.context);
}

bool mirage_stack_returns_to(const void *address) {
    StackWalk walk = {.first = (uintptr_t)address, .wanted = 1};
    unwind(&walk, (Interruption){0});
    return walk.count;
}

static uint64_t sign(const uintptr_t *addresses, size_t count) {
    uint64_t signature = 0;
    for (size_t i = 0; i < count; i++) {
        LoadedImage image = mirage_loaded_image_at(addresses[i]);
        signature = mirage_mix(signature, image.name ? addresses[i] - image.bias : 0);
    }
    return signature;
}

static void list_frames(MirageStack *stack, const StackWalk *walk) {
    bool broken = walk->broken;
    stack->frame_count = 0;
    for (size_t i = 0; i < walk->count; i++) {
        LoadedImage image = mirage_loaded_image_at(walk->addresses[i]);
        broken |= !image.name;
        if (!image.name)
            continue;
        MirageFrame *frame = &stack->frames[stack->frame_count++];
        frame->address = walk->addresses[i] - image.bias;
        mirage_loaded_image_path(&image, frame->module, sizeof frame->module);
    }
    stack->facts = broken ? MIRAGE_FAULT_BROKEN : 0;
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

void mirage_stack_record_crash(Interruption crash, uint32_t facts) {
    MirageFailure *failure = &mirage_link.crash_channel->failure;
    int signal = crash.info->si_signo;
    bool fresh = mirage_link.crash_lane->kind == MIRAGE_FRESH;
    bool overflowed = mirage_stack_has_overflowed(crash);
    facts |= overflowed ? MIRAGE_FAULT_OVERFLOWED : access_of(crash);
    StackWalk walk;
    walk_from(crash, fresh || overflowed ? MIRAGE_MAX_FRAMES : frames_in_signature(signal), &walk);
    failure->signature = overflowed ? sign_recursion(&walk) : sign(walk.addresses, walk.count);

    uint64_t signature = mirage_mix(failure->signature, MIRAGE_CRASH << 8 | signal);
    MirageStack *stack = &failure->stacks[fresh ? 0 : signature % MIRAGE_MAX_STACKS];
    if (!fresh &&
        (stack->signature == signature || mirage_link.crash_lane->variant != MIRAGE_SOURCE))
        return;
    if (walk.count == walk.wanted && walk.wanted < MIRAGE_MAX_FRAMES)
        walk_from(crash, MIRAGE_MAX_FRAMES, &walk);
    list_frames(stack, &walk);
    stack->facts |= facts;
    stack->address = (uintptr_t)crash.info->si_addr;
    stack->errors_size = fresh ? 0 : (uint32_t)mirage_stderr_tail_take(stack->errors);
    stack->signature = signature;
}

void mirage_stack_record_stop(Interruption stop) {
    MirageFailure *failure = &mirage_link.channel->failure;
    walk_from(stop, MIRAGE_MAX_FRAMES, &stopped);
    size_t first = stopped.count > HANG_FRAMES ? stopped.count - HANG_FRAMES : 1;
    failure->signature = sign(stopped.addresses + first, stopped.count - first);
    if (mirage_link.lane->kind == MIRAGE_FRESH)
        list_frames(&failure->stacks[0], &stopped);
}

void mirage_stack_narrow(Interruption stop) {
    StackWalk now;
    walk_from(stop, MIRAGE_MAX_FRAMES, &now);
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
