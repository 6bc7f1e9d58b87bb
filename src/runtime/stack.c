#include "runtime/stack.h"

#include "runtime/image.h"
#include "runtime/link.h"
#include "runtime/system.h"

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

static void *recovery[5];
static volatile bool unwinding;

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

static void list_frames(MirageFailure *failure, const uintptr_t *addresses, size_t count) {
    failure->frame_count = 0;
    for (size_t i = 0; i < count; i++) {
        Image image = mirage_image_at(addresses[i]);
        if (!image.name)
            continue;
        MirageFrame *frame = &failure->frames[failure->frame_count++];
        frame->address = addresses[i] - image.bias;
        mirage_image_path(&image, frame->module, sizeof frame->module);
    }
}

static size_t frames_wanted(MirageStatus status, int signal) {
    if (status != MIRAGE_CRASH || mirage_link.lane->kind == MIRAGE_FRESH)
        return MIRAGE_MAX_FRAMES;
    if (signal != SIGABRT)
        return FAULT_FRAMES;
    return mirage_has_sanitizer() ? REPORT_FRAMES : ABORT_FRAMES;
}

void mirage_stack_record(MirageStatus status, const siginfo_t *info, ucontext_t *context) {
    MirageFailure *failure = &mirage_link.channel->failure;
    uintptr_t addresses[MIRAGE_MAX_FRAMES];
    size_t count =
        walk(info, context->uc_mcontext.gregs, addresses, frames_wanted(status, info->si_signo));
    size_t first = status == MIRAGE_CRASH ? 0 : count > HANG_FRAMES ? count - HANG_FRAMES : 1;
    failure->signature = sign(addresses + first, count - first);
    if (mirage_link.lane->kind == MIRAGE_FRESH)
        list_frames(failure, addresses, count);
}
