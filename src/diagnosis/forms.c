#include "diagnosis/forms.h"

#include "abi/channel.h"
#include "base/clock.h"
#include "base/memory.h"
#include "diagnosis/classify.h"

/* The checked form first gets only a part of the time, so that a hang is not waited for twice. */
#define FIRST_LOOK_DIVISOR 8U
#define LEAST_LOOK_MS 50U
#define OTHER_FORM_FACTOR 10U
#define LEAST_OTHER_FORM_MS 200U

bool forms_run_one(const FreshRequest *request, unsigned lane, unsigned timeout_ms, FreshRun *run) {
    fresh_free(run);
    fresh_set_timeout(request->fresh, timeout_ms);
    return fresh_try(request->fresh, lane, request->earlier, request->input, run, request->error);
}

unsigned forms_time_after(const FreshRun *run) {
    return (unsigned)(run->nanos * OTHER_FORM_FACTOR / NANOS_PER_MILLI) + LEAST_OTHER_FORM_MS;
}

static bool crashes_within_limits(const FreshRun *run) {
    return run->status == RUN_CRASH &&
           !kind_is(classify_run(run).name, KIND_IS_LIMIT | KIND_IS_RECURSION);
}

/* The checks fill new blocks, which can make a use of uninitialised memory crash. A crash that
 * comes and goes is no sign of that. */
static bool ask_again(const FreshRequest *request, unsigned timeout_ms, FreshRun *checked) {
    FreshRun again = {0};
    bool ok = forms_run_one(request, MIRAGE_PLAIN_LANE, timeout_ms, &again);
    if (ok && again.status < RUN_CRASH) {
        ok = forms_run_one(request, MIRAGE_SOURCE, timeout_ms + forms_time_after(&again), &again);
        checked->by_checks = again.status == RUN_CRASH;
    }
    fresh_free(&again);
    return ok;
}

bool forms_run_both(const FreshRequest *request, unsigned timeout_ms, FreshRun *run) {
    if (!forms_run_one(request, MIRAGE_SOURCE,
                       MAX(timeout_ms / FIRST_LOOK_DIVISOR, MIN(timeout_ms, LEAST_LOOK_MS)), run))
        return false;
    if (run->memory.kind)
        return true;
    FreshRun plain = {0};
    bool ok = forms_run_one(request, MIRAGE_PLAIN_LANE, timeout_ms, &plain) &&
              (run->status != RUN_TIMEOUT || plain.status > RUN_CRASH ||
               forms_run_one(request, MIRAGE_SOURCE, timeout_ms + forms_time_after(&plain), run));
    if (run->memory.kind || (plain.status < RUN_CRASH && crashes_within_limits(run))) {
        fresh_free(&plain);
        return ok && (run->memory.kind || ask_again(request, timeout_ms, run));
    }
    fresh_free(run);
    *run = plain;
    return ok;
}
