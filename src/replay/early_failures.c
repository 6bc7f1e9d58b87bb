#include "replay/early_failures.h"

void early_failures_add(EarlyFailures *failures, Bytes input, const FreshRun *run) {
    if (!failures)
        return;
    for (size_t i = 0; i < failures->count; i++)
        if (bytes_equal(buffer_bytes(&failures->items[i].input), input))
            return;
    EarlyFailure failure = {0};
    buffer_assign(&failure.input, input);
    fresh_copy(&failure.run, run);
    LIST_ADD(failures, failure);
}

void early_failures_free(EarlyFailures *failures) {
    for (size_t i = 0; i < failures->count; i++) {
        buffer_free(&failures->items[i].input);
        fresh_free(&failures->items[i].run);
    }
    free(failures->items);
    *failures = (EarlyFailures){0};
}
