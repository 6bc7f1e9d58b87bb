#include "cli/io/meter.h"

#include "base/clock.h"
#include "base/memory.h"
#include "report/figures.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REDRAW_NANOS (200 * NANOS_PER_MILLI)
#define FIRST_LINE_NANOS NANOS_PER_SECOND
#define MAX_LINE_NANOS (30 * NANOS_PER_SECOND)

Meter meter_start(void) {
    const char *terminal = getenv("TERM");
    Meter meter = {.live = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
    meter.interval = meter.live ? REDRAW_NANOS : FIRST_LINE_NANOS;
    meter.due = clock_nanos() + meter.interval;
    return meter;
}

void meter_clear(Meter *meter) {
    if (meter->drawn)
        fputs("\r\033[K", stderr);
    meter->drawn = false;
}

void meter_show(Meter *meter, const char *task, size_t done, size_t total) {
    uint64_t now = clock_nanos();
    if (done == total)
        meter_clear(meter);
    if (done == total || now < meter->due)
        return;
    fprintf(stderr, "%smirage: %s: %s of %s%s", meter->live ? "\r" : "", task,
            figure_count(done).text, figure_count(total).text, meter->live ? "\033[K" : "\n");
    meter->drawn = meter->live;
    if (!meter->live)
        meter->interval = MIN(meter->interval * 2, MAX_LINE_NANOS);
    meter->due = now + meter->interval;
}
