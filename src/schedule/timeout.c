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
/* Once this many timeouts take this part of the runs' time, it drops to what the entries need. */
#define DROWNING_TIMEOUTS 8U
#define DROWNING_PART 3U

static unsigned whole_ms(uint64_t nanos) {
    return (unsigned)(nanos / NANOS_PER_MILLI + 1);
}

static void set_ms(Timeout *timeout, Spending spending, uint64_t ms) {
    unsigned least = timeout->least_ms;
    if (timeout->drowned)
        least = MIN(least, whole_ms(spending.slowest * OVER_SLOWEST));
    timeout->ms = (unsigned)MIN(MAX(ms, least), timeout->most_ms);
}

static void begin_period(Timeout *timeout, Spending spending, uint64_t ms) {
    set_ms(timeout, spending, ms);
    timeout->period_start = spending;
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
    if (spending.timeouts - timeout->period_start.timeouts >= DROWNING_TIMEOUTS &&
        on_timeouts >= on_runs / DROWNING_PART && !timeout->repeatable) {
        timeout->drowned = true;
        begin_period(timeout, spending, 0);
    } else if (period >= PERIOD_NANOS) {
        double lost = (double)on_timeouts / (double)period;
        uint64_t ms = timeout->ms;
        /* A higher timeout has no use while nothing times out, and is dear when something does. */
        begin_period(timeout, spending,
                     lost > MUCH_LOST                 ? ms / 2
                     : lost > 0 && lost < LITTLE_LOST ? ms * 2
                                                      : ms);
    } else {
        set_ms(timeout, spending, timeout->ms);
    }
}
