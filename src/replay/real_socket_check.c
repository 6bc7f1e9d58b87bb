#include "replay/real_socket_check.h"

#include "base/clock.h"
#include "base/parts.h"
#include "replay/fresh.h"

/* A real run includes the program's start and its sleeps, and each step of the peer takes time. */
#define START_MS 5000U
#define MESSAGE_MS 250U
/* For a failure that depends on timing. No try begins after that time. */
#define TRIES 5U
#define TRIES_NANOS NANOS_PER_SECOND

unsigned real_socket_extra_ms(Bytes input) {
    return START_MS + (unsigned)MIN(parts_count(input), MIRAGE_MAX_MESSAGES) * MESSAGE_MS;
}

static bool ends_so(const ExecutorOptions *options, Bytes input, bool well) {
    FreshRun run = {0};
    bool does = fresh_run(options, input, &run, &(Error){0}) && (run.status == RUN_OK) == well;
    fresh_free(&run);
    return does;
}

bool real_socket_check_passes(const ExecutorOptions *options, Bytes input) {
    ExecutorOptions real = *options;
    Surroundings *around = &real.surroundings;
    if (!around->endpoint.role || around->endpoint.is_real)
        return false;
    around->endpoint.is_real = around->allow_network = around->has_own_network = true;
    real.timeout_ms += real_socket_extra_ms(input);
    uint64_t end = clock_nanos() + TRIES_NANOS;
    bool passes = true;
    for (unsigned i = 0; passes && i < TRIES && clock_nanos() < end; i++)
        passes = ends_so(&real, input, true);
    /* An input that is merely slow may have passed because it had more time. */
    ExecutorOptions patient = *options;
    patient.timeout_ms = real.timeout_ms;
    return passes && ends_so(&patient, input, false);
}
