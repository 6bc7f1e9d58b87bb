#include "schedule/timeout.h"

#include "base/clock.h"
#include "base/memory.h"

/* The timeout starts at these multiples of the mean and the slowest seed (which on resuming is
 * near the last timeout), and no lower than a busy machine needs.
 * A repeatable campaign cannot afford a false timeout, and allows more. */
#define OVER_MEAN 8U
#define OVER_SLOWEST 2U
#define LEAST_MS 10U
#define LEAST_REPEATABLE_MS 100U
/* After each period the timeout doubles or halves, to keep the time lost to it between these. */
#define PERIOD_NANOS (5 * NANOS_PER_SECOND)
#define LITTLE_LOST 0.01
#define MUCH_LOST 0.04
/* Once timeouts take this part of the runs' time, and this much, it drops at once to what the
 * entries need. */
#define DROWNING_PART 3U
#define DROWNING_NANOS (100 * NANOS_PER_MILLI)

static void begin_period(Timeout *timeout, Spending spending, uint64_t ms) {
    timeout->ms = (unsigned)MIN(MAX(ms, timeout->least_ms), timeout->most_ms);
    timeout->period_start = spending;
}

static unsigned whole_ms(uint64_t nanos) {
    return (unsigned)MAX(nanos / NANOS_PER_MILLI, 1);
}

Timeout timeout_start(Spending spending, uint64_t mean, unsigned most_ms, bool repeatable) {
    unsigned needed = whole_ms(MAX(mean * OVER_MEAN, spending.slowest * OVER_SLOWEST));
    Timeout timeout = {.least_ms = MAX(needed, repeatable ? LEAST_REPEATABLE_MS : LEAST_MS),
                       .most_ms = most_ms,
                       .repeatable = repeatable};
    begin_period(&timeout, spending, 0);
    return timeout;
}

void timeout_adapt(Timeout *timeout, Spending spending) {
    uint64_t period = spending.now - timeout->period_start.now;
    uint64_t on_runs = spending.on_runs - timeout->period_start.on_runs;
    uint64_t on_timeouts = spending.on_timeouts - timeout->period_start.on_timeouts;
    if (on_timeouts >= MAX(on_runs / DROWNING_PART, DROWNING_NANOS) && !timeout->repeatable) {
        unsigned needed = whole_ms(spending.slowest * OVER_SLOWEST);
        timeout->least_ms = MIN(timeout->least_ms, needed);
        begin_period(timeout, spending, MIN(timeout->ms, needed));
    } else if (period >= PERIOD_NANOS) {
        double lost = (double)on_timeouts / (double)period;
        uint64_t ms = timeout->ms;
        /* A higher timeout has no use while nothing times out, and is dear when something does. */
        begin_period(timeout, spending,
                     lost > MUCH_LOST                 ? ms / 2
                     : lost > 0 && lost < LITTLE_LOST ? ms * 2
                                                      : ms);
    }
}
