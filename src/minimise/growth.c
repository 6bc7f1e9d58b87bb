#include "minimise/growth.h"

#include "base/clock.h"

/* Growth is measured over more and more rounds, until it is this plain or has taken this long. */
#define PLAIN_GROWTH_KB 4096U
#define MEASURE_NANOS (200 * NANOS_PER_MILLI)
#define NARROW_NANOS (3 * NANOS_PER_SECOND)
#define SHOW_NANOS (20 * NANOS_PER_SECOND)
/* A sanitizer adds up to this many bytes to each that is allocated. */
#define SANITIZER_OVERHEAD 64U

typedef struct GrowthMeter {
    Diagnoser *diagnoser;
    Bytes input;
    DiagnosedRun *last;
    Error *error;
    bool failed;
    uint64_t base_kb; /* with the input alone */
} GrowthMeter;

/* For each run. */
typedef struct Rate {
    double bytes, nanos;
} Rate;

static bool run(GrowthMeter *meter, const Sequence *earlier) {
    meter->failed = meter->failed || !diagnoser_run(meter->diagnoser, earlier, meter->input,
                                                    meter->last, meter->error);
    return !meter->failed && !diagnosed_has_failure(meter->last);
}

static uint64_t grown_kb(const GrowthMeter *meter) {
    return meter->last->run.memory_kb - MIN(meter->last->run.memory_kb, meter->base_kb);
}

/* What the first round takes once and for all counts for ever less. */
static Rate measure(GrowthMeter *meter, Sequence *earlier) {
    Rate rate = {0};
    for (earlier->rounds = 2;; earlier->rounds *= 4) {
        uint64_t started = clock_nanos();
        if (!run(meter, earlier))
            return rate;
        double runs = (double)sequence_runs(earlier), nanos = (double)(clock_nanos() - started);
        Rate now = {(double)grown_kb(meter) * 1024 / runs, nanos / runs};
        bool steady = grown_kb(meter) >= PLAIN_GROWTH_KB && now.bytes < 2 * rate.bytes &&
                      2 * now.bytes > rate.bytes;
        rate = now;
        if (steady || nanos > MEASURE_NANOS)
            return rate;
    }
}

/* Keeps the half that grows faster, for as long as that grows at least about as fast as both. */
static void narrow(GrowthMeter *meter, Sequence *earlier, Rate *rate) {
    for (uint64_t deadline = clock_nanos() + NARROW_NANOS;
         sequence_length(earlier) > 1 && clock_nanos() < deadline;) {
        size_t middle = sequence_length(earlier) / 2;
        bool narrowed = false;
        for (unsigned side = 0; side < 2 && !narrowed; side++) {
            Sequence half = {0};
            sequence_add_range(&half, earlier, side ? middle : 0, side ? SIZE_MAX : middle);
            Rate its = measure(meter, &half);
            narrowed = its.bytes > rate->bytes * 0.7;
            sequence_free(narrowed ? earlier : &half);
            if (narrowed) {
                *earlier = half;
                *rate = its;
            }
        }
        if (!narrowed)
            return;
    }
}

/* For the last measurement. */
static bool is_explained(const GrowthMeter *meter, const Binary *binary, Rate rate,
                         uint64_t earlier_runs) {
    double limit = (double)((uint64_t)binary->executor.memory_mb << 20);
    uint64_t leaked_kb = leaks_count_bytes(buffer_bytes(&meter->last->run.errors)) >> 10;
    return binary->sanitizers & MIRAGE_HAS_SANITIZED_HEAP &&
           (rate.bytes * (double)earlier_runs * SANITIZER_OVERHEAD < limit ||
            2 * leaked_kb >= grown_kb(meter));
}

bool growth_seek(Diagnoser *diagnoser, const Binary *binary, Reproducer *reproducer,
                 uint64_t earlier_runs, DiagnosedRun *diagnosed, Growth *growth, Error *error) {
    GrowthMeter meter = {diagnoser, buffer_bytes(&reproducer->input), diagnosed, error, false, 0};
    Sequence *earlier = &reproducer->earlier;
    *growth = GROWTH_SHOWN;
    if (!run(&meter, NULL)) {
        sequence_free(earlier);
        return !meter.failed;
    }
    meter.base_kb = diagnosed->run.memory_kb;
    if (!sequence_length(earlier))
        sequence_add(earlier, meter.input);
    Rate rate = measure(&meter, earlier);
    if (diagnosed_has_failure(diagnosed) || meter.failed)
        return !meter.failed;
    if (is_explained(&meter, binary, rate, earlier_runs)) {
        *growth = GROWTH_EXPLAINED;
        return true;
    }
    narrow(&meter, earlier, &rate);
    double limit = (double)((uint64_t)binary->executor.memory_mb << 20);
    double runs = MIN(2 * limit / MAX(rate.bytes, 1e-9), 4 * (double)earlier_runs);
    earlier->rounds = (uint64_t)runs / sequence_length(earlier) + 1;
    if (runs * rate.nanos > 2 * SHOW_NANOS || run(&meter, earlier))
        *growth = GROWTH_TOO_SLOW;
    else /* the limit is looked at only now and then */
        earlier->rounds =
            (diagnosed->run.passed + diagnosed->run.passed / 8) / sequence_length(earlier) + 1;
    return !meter.failed;
}
