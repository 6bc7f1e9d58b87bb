#include "runtime/stack.h"

#include "runtime/image.h"
#include "runtime/link.h"
#include "runtime/system.h"

#include <errno.h>
#include <execinfo.h>

/* At most this many frames belong to the handler. */
#define HANDLER_FRAMES 8U
/* More frames in a signature tell more bugs apart, and make more signatures of one bug. An abort
 * lies under frames of libc, and a report under those of the sanitizer as well. */
#define FAULT_FRAMES 4U
#define ABORT_FRAMES 8U
#define REPORT_FRAMES 12U
/* A hang is caught anywhere in its loop, so only its outermost frames say where it is. */
#define HANG_FRAMES 8U
/* The red zone, and a stack probe's step. */
#define BELOW_STACK_POINTER (MIRAGE_PAGE + 128U)
#define LARGEST_FRAME (UINT64_C(1) << 36)

static void *recovery[5];
static volatile bool unwinding;
/* Where a verdict found the run. */
static uintptr_t stopped[MIRAGE_MAX_FRAMES];
static size_t stopped_count;

void mirage_stack_start(void) {
    void *frame;
    backtrace(&frame, 1);
}

void mirage_stack_recover(void) {
    if (unwinding)
        __builtin_longjmp(recovery, 1);
}

/* After a call to nowhere, the unwinder needs the caller's state. */
static void undo_wild_call(const siginfo_t *info, greg_t *registers) {
    if (info->si_signo == SIGSEGV && (greg_t)info->si_addr == registers[REG_RIP]) {
        registers[REG_RIP] = *(greg_t *)address_pointer((uintptr_t)registers[REG_RSP]) - 1;
        registers[REG_RSP] += sizeof(greg_t);
    }
}

static __attribute__((noinline)) void unwind(const siginfo_t *info, greg_t *registers,
                                             void **frames, size_t count) {
    if (!__builtin_setjmp(recovery)) {
        unwinding = true;
        undo_wild_call(info, registers);
        backtrace(frames, (int)count);
    }
    unwinding = false;
}

/* Returns how many addresses it found, innermost first: at least one. */
static size_t walk(const siginfo_t *info, greg_t *registers, uintptr_t *addresses, size_t wanted) {
    void *frames[HANDLER_FRAMES + MIRAGE_MAX_FRAMES] = {0};
    unwind(info, registers, frames, HANDLER_FRAMES + wanted);
    size_t count = 0, first = 0;
    addresses[count++] = (uintptr_t)registers[REG_RIP];
    while (first < HANDLER_FRAMES && (uintptr_t)frames[first] != addresses[0])
        first++;
    for (; first < HANDLER_FRAMES && count < wanted && frames[first + count]; count++)
        addresses[count] = (uintptr_t)frames[first + count] - 1;
    return count;
}

static uint64_t sign(const uintptr_t *addresses, size_t count) {
    uint64_t signature = 0;
    for (size_t i = 0; i < count; i++) {
        Image image = mirage_image_at(addresses[i]);
        signature = mirage_mix(signature, image.name ? addresses[i] - image.bias : 0);
    }
    return signature;
}

static void list_frames(MirageStack *stack, const uintptr_t *addresses, size_t count) {
    stack->frame_count = 0;
    for (size_t i = 0; i < count; i++) {
        Image image = mirage_image_at(addresses[i]);
        if (!image.name)
            continue;
        MirageFrame *frame = &stack->frames[stack->frame_count++];
        frame->address = addresses[i] - image.bias;
        mirage_image_path(&image, frame->module, sizeof frame->module);
    }
}

/* A push or a call faults just below the stack pointer. A large frame takes the pointer itself out
 * of the stack, which tells it from an overrun that leaves the stack at its other end. */
static bool has_overflowed(const siginfo_t *info, const greg_t *registers) {
    uintptr_t pointer = (uintptr_t)registers[REG_RSP], address = (uintptr_t)info->si_addr;
    if (info->si_signo != SIGSEGV || info->si_code <= 0 || info->si_code == SI_KERNEL ||
        (greg_t)address == registers[REG_RIP])
        return false;
    if (address < pointer)
        return pointer - address <= BELOW_STACK_POINTER;
    /* With no such operation, the kernel reads the set and then refuses. */
    return address - pointer < LARGEST_FRAME &&
           SYSCALL(SYS_rt_sigprocmask, -1, pointer, NULL, sizeof(SignalSet)) == -EFAULT;
}

static size_t frames_in_signature(int signal) {
    if (signal != SIGABRT)
        return FAULT_FRAMES;
    return mirage_has_sanitizer() ? REPORT_FRAMES : ABORT_FRAMES;
}

/* A recursion may end anywhere in its cycle. Its lowest call is the same every time. */
static uint64_t sign_recursion(const uintptr_t *addresses, size_t count) {
    size_t lowest = count / 2;
    for (size_t i = lowest; i < count; i++)
        lowest = addresses[i] < addresses[lowest] ? i : lowest;
    return ~sign(addresses + lowest, 1);
}

static void record_crash(const siginfo_t *info, greg_t *registers) {
    MirageFailure *failure = &mirage_link.channel->failure;
    uintptr_t addresses[MIRAGE_MAX_FRAMES];
    bool fresh = mirage_link.lane->kind == MIRAGE_FRESH;
    bool overflowed = has_overflowed(info, registers);
    size_t wanted = fresh || overflowed ? MIRAGE_MAX_FRAMES : frames_in_signature(info->si_signo);
    size_t count = walk(info, registers, addresses, wanted);
    failure->signature = overflowed ? sign_recursion(addresses, count) : sign(addresses, count);

    uint64_t signature = mirage_mix(failure->signature, MIRAGE_CRASH << 8 | info->si_signo);
    MirageStack *stack = &failure->stacks[fresh ? 0 : signature % MIRAGE_MAX_STACKS];
    if (!fresh && (stack->signature == signature || mirage_link.variant != MIRAGE_SOURCE))
        return;
    if (count == wanted && wanted < MIRAGE_MAX_FRAMES)
        count = walk(info, registers, addresses, MIRAGE_MAX_FRAMES);
    list_frames(stack, addresses, count);
    stack->overflowed = overflowed;
    stack->signature = signature;
}

static void record_verdict(const siginfo_t *info, greg_t *registers) {
    MirageFailure *failure = &mirage_link.channel->failure;
    stopped_count = walk(info, registers, stopped, MIRAGE_MAX_FRAMES);
    size_t first = stopped_count > HANG_FRAMES ? stopped_count - HANG_FRAMES : 1;
    failure->signature = sign(stopped + first, stopped_count - first);
    if (mirage_link.lane->kind == MIRAGE_FRESH)
        list_frames(&failure->stacks[0], stopped, stopped_count);
}

void mirage_stack_record(MirageStatus status, const siginfo_t *info, ucontext_t *context) {
    if (status == MIRAGE_CRASH)
        record_crash(info, context->uc_mcontext.gregs);
    else
        record_verdict(info, context->uc_mcontext.gregs);
}

void mirage_stack_narrow(const siginfo_t *info, ucontext_t *context) {
    uintptr_t addresses[MIRAGE_MAX_FRAMES];
    size_t count = walk(info, context->uc_mcontext.gregs, addresses, MIRAGE_MAX_FRAMES), same = 0;
    /* Stacks are compared from their outer ends, which a deep one lacks. */
    if (count == MIRAGE_MAX_FRAMES || stopped_count == MIRAGE_MAX_FRAMES)
        return;
    while (same < count && same < stopped_count &&
           addresses[count - 1 - same] == stopped[stopped_count - 1 - same])
        same++;
    /* The first frames that differ were called from one place, and so are in one function. */
    if (!same || same + 1 >= stopped_count)
        return;
    for (size_t i = 0; i <= same; i++)
        stopped[i] = stopped[stopped_count - 1 - same + i];
    stopped_count = same + 1;
    list_frames(&mirage_link.channel->failure.stacks[0], stopped, stopped_count);
}
