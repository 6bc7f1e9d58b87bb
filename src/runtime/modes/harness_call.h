/* Calls a harness with one input. It is inline because it is on the path of every run. */
#ifndef MIRAGE_RUNTIME_MODES_HARNESS_CALL_H
#define MIRAGE_RUNTIME_MODES_HARNESS_CALL_H

#include "runtime/base/die.h"
#include "runtime/base/msan.h"
#include "runtime/base/system.h"
#include "runtime/failure/failure.h"
#include "runtime/state/annotations.h"

#include <stdlib.h>
#include <string.h>

typedef int MirageHarness(const uint8_t *data, size_t size);

/* Set in a process that the harness has forked. */
extern bool mirage_harness_call_forked __attribute__((visibility("hidden")));

/* In each run process. */
void mirage_harness_call_start(void);

/* A block of exactly the input's size lets a sanitizer see a read past its end. */
static inline uint8_t *mirage_harness_call_copy(Input input) {
    uint8_t *copy = malloc(input.size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    if (!copy)
        mirage_die("no memory for the input");
    mirage_msan_unpoison(copy, input.size);
    return memcpy(copy, input.data, input.size);
}

/* Frees the copy, and returns what the harness does. */
static inline int mirage_harness_call(MirageHarness *harness, uint8_t *copy, size_t size) {
    if (__start___libfuzzer_extra_counters)
        mirage_annotations_clear_counters();
    mirage_msan_unpoison_arguments(2);
    int answer = harness(copy, size);
    if (__start___libfuzzer_extra_counters)
        mirage_annotations_read_counters();
    mirage_failure_settle();
    free(copy);
    /* A child that returns from the harness must not go on to take inputs. */
    if (mirage_harness_call_forked)
        SYSCALL(SYS_exit_group, 0);
    return answer;
}

#endif
