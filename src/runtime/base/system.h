/* The runtime's way to the kernel, which no sanitizer intercepts and no snapshot traps. */
#ifndef MIRAGE_RUNTIME_BASE_SYSTEM_H
#define MIRAGE_RUNTIME_BASE_SYSTEM_H

#include "abi/channel.h"
#include "runtime/base/runtime.h"
#include "runtime/x86_64/syscall.h"

#include <signal.h>

/* A set of signals as the kernel takes it. */
typedef uint64_t SignalSet;
#define SIGNAL_BIT(number) ((SignalSet)1 << ((number) - 1))

/* What `rt_sigaction` takes. All zero is the default action. */
typedef struct SignalAction {
    uintptr_t handler, flags, restorer;
    SignalSet mask;
} SignalAction;

/* The kernel maps nothing else this near to the main stack. */
#define MAIN_STACK_GAP ((uintptr_t)128 << 20)

typedef struct Range {
    uintptr_t start, end;
} Range;

static inline bool ranges_overlap(Range a, Range b) {
    return a.start < b.end && b.start < a.end;
}

static inline bool range_holds(Range outer, Range inner) {
    return outer.start <= inner.start && inner.start <= inner.end && inner.end <= outer.end;
}

static inline uintptr_t page_ceiling(uintptr_t size) {
    return (size + MIRAGE_PAGE - 1) & ~(uintptr_t)(MIRAGE_PAGE - 1);
}

static inline uintptr_t page_floor(uintptr_t address) {
    return address & ~(uintptr_t)(MIRAGE_PAGE - 1);
}

/* Or SIZE_MAX if that does not fit. */
static inline size_t size_of_array(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static inline void *address_pointer(uintptr_t address) {
    return (void *)address;
}

/* One step of a hash. */
static inline uint64_t mirage_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

/* glibc's `sigaction` by the name that neither a sanitizer nor the runtime takes over. */
int mirage_sigaction(int signal, const struct sigaction *action,
                     struct sigaction *old) __asm__("__sigaction");

/* Unlike `strcmp`, this works before the runtime has found libc. */
static inline bool mirage_is_same_text(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

/* Copies as much as fits, and ends it with a NUL. */
void mirage_copy_text(char *to, size_t capacity, const char *text);

/* Calls `visit` for each entry of an open folder but "." and "..". */
void mirage_list_folder(int folder, void (*visit)(int folder, const char *name, void *context),
                        void *context);

/* The runtime keeps its descriptors in this range, out of the target's way. */
enum {
    MIRAGE_FD_FIRST = MIRAGE_CHILD_CHANNEL_FD,
    MIRAGE_FD_LAYERS, /* one for each private copy */
    MIRAGE_FD_FOLDER = 224,
    MIRAGE_FD_INPUT,
    MIRAGE_FD_PAGEMAP,
    MIRAGE_FD_WORKING,
    MIRAGE_FD_COPIES,
    MIRAGE_FD_END = 256
};

/* Opens a file as descriptor `number`. */
bool mirage_open_as(int number, int folder, const char *path, int flags);

#endif
