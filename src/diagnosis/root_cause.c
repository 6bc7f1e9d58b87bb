#include "diagnosis/root_cause.h"

#include "base/clock.h"
#include "base/file.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* A run that looks for the cause gets this much more time than the failure took. */
#define TIMEOUT_FACTOR 20U
#define LEAST_TIMEOUT_MS 200U
/* Damage is seldom why a program gives up, so a slow one is not run three times more for that. */
#define SLOW_NANOS (500 * NANOS_PER_MILLI)
/* Stacks lie in the last terabyte of the address space. */
#define STACKS_START (UINT64_C(0x7f) << 40)

struct RootCauseFinder {
    const Binary *binary;
    const ExecutorOptions *options;
    Fresh *lenient, *guarded; /* opened when needed */

    /* The failure in question. */
    const Sequence *earlier;
    Bytes input;
    unsigned timeout_ms;
};

RootCauseFinder *root_cause_finder_new(const Binary *binary, const ExecutorOptions *options) {
    RootCauseFinder finder = {.binary = binary, .options = options};
    return memory_copy(&finder, sizeof finder);
}

void root_cause_finder_free(RootCauseFinder *finder) {
    fresh_close(finder->lenient);
    fresh_close(finder->guarded);
    free(finder);
}

/* A target that cannot be run in this way merely keeps its own kind. */
static bool run_with_heap(const RootCauseFinder *finder, Fresh **fresh, const char *mode,
                          FreshRun *run) {
    ExecutorOptions options = options_without_checks(*finder->options);
    options.guard_heap = mode;
    fresh_free(run);
    if (!*fresh && !(*fresh = fresh_open(&options, &(Error){0})))
        return false;
    fresh_set_timeout(*fresh, finder->timeout_ms);
    return fresh_try(*fresh, MIRAGE_SOURCE, finder->earlier, finder->input, run, &(Error){0});
}

static bool name_kind(FailureKind *kind, KindEvent event) {
    snprintf(kind->name, sizeof kind->name, "%s", kind_of_event(event)->name);
    return true;
}

static bool find_smash(const FreshRun *failure, FreshRun *cause, FailureKind *kind) {
    *kind = (FailureKind){0};
    unsigned off_the_top = MIRAGE_FAULT_WRITE | MIRAGE_FAULT_BROKEN;
    if ((failure->facts & off_the_top) != off_the_top || failure->address < STACKS_START)
        return false;
    fresh_free(cause);
    fresh_copy(cause, failure);
    return name_kind(kind, EVENT_FRAME_OVERWRITTEN);
}

static bool is_same_failure(const FreshRun *a, const FreshRun *b) {
    return a->status == b->status && a->signal == b->signal && a->frame_count == b->frame_count &&
           (!a->frame_count || a->frames[0].address == b->frames[0].address);
}

/* Programs survive many small overruns. One is the cause only if room around it helps. */
static bool find_heap_damage(RootCauseFinder *finder, const FreshRun *failure, FreshRun *cause,
                             FailureKind *kind) {
    if (!run_with_heap(finder, &finder->lenient, "lenient", cause) ||
        is_same_failure(cause, failure) ||
        !run_with_heap(finder, &finder->guarded, "guarded", cause) || cause->signal != SIGSEGV ||
        cause->address - MIRAGE_GUARD_HEAP_START >= MIRAGE_GUARD_HEAP_SIZE || !cause->frame_count)
        return false;
    *kind = classify_run(cause);
    if (strcmp(path_name(cause->frames[0].module), MIRAGE_GUARD_HEAP_LIBRARY) == 0) {
        *kind = (FailureKind){0};
        return !(cause->facts & MIRAGE_FAULT_UNMAPPED) && name_kind(kind, EVENT_FREED_TWICE);
    }
    return name_kind(kind, cause->facts & MIRAGE_FAULT_UNMAPPED ? EVENT_GUARD_PAGE_TOUCHED
                                                                : EVENT_FREED_PAGE_TOUCHED);
}

bool root_cause_find(RootCauseFinder *finder, const Sequence *earlier, Bytes input,
                     const FreshRun *failure, FreshRun *cause, FailureKind *kind) {
    FailureKind shown = classify_run(failure);
    if (finder->binary->sanitizers & MIRAGE_HAS_SANITIZED_HEAP || shown.by_sanitizer ||
        failure->by_checks || kind_is(shown.name, KIND_IS_DAMAGE | KIND_IS_LIMIT))
        return false;
    if (kind_is(shown.name, KIND_IS_DELIBERATE) && failure->nanos > SLOW_NANOS)
        return false;
    uint64_t timeout_ms = MAX(failure->nanos * TIMEOUT_FACTOR / NANOS_PER_MILLI, LEAST_TIMEOUT_MS);
    finder->earlier = earlier;
    finder->input = input;
    finder->timeout_ms = (unsigned)MIN(timeout_ms, 4 * finder->options->timeout_ms);
    bool found = find_smash(failure, cause, kind) || find_heap_damage(finder, failure, cause, kind);
    if (!found)
        fresh_free(cause);
    return found;
}
