#include "runtime/coverage/trace.h"

#include "abi/bucket.h"
#include "runtime/base/link.h"
#include "runtime/base/reserve.h"
#include "runtime/base/system.h"
#include "runtime/coverage/modules.h"
#include "runtime/x86_64/scan_counters.h"

#include <string.h>

/* One module's counters, and those of its lines that the run touched. */
typedef struct CounterSpan {
    uint8_t *counters;
    uint32_t first, size;
    uint32_t *lines;
    size_t line_count;
} CounterSpan;

typedef struct PrefixLine {
    uint8_t *counters;
    uint8_t values[SCAN_LINE];
} PrefixLine;

typedef struct Tracer {
    const Scanner *scanner;
    size_t span_count;
    uint8_t buckets[UINT8_MAX + 1];
    CounterSpan spans[MIRAGE_MAX_MODULES];
    uint32_t lines[MIRAGE_MAX_COUNTERS / SCAN_LINE + 1];
    size_t prefix_count;
    PrefixLine prefix[MIRAGE_MAX_COUNTERS / SCAN_LINE + 1];
} Tracer;

static Tracer *tracer;

void mirage_trace_start(void) {
    tracer = mirage_reserve(sizeof *tracer);
    tracer->scanner = mirage_scan_counters_best();
    for (unsigned count = 0; count <= UINT8_MAX; count++)
        tracer->buckets[count] = mirage_bucket((uint8_t)count);
}

static void adopt_modules(void) {
    const MirageChannel *channel = mirage_link.channel;
    while (tracer->span_count < channel->module_count) {
        const MirageModuleEntry *entry = &channel->modules[tracer->span_count];
        tracer->spans[tracer->span_count++] =
            (CounterSpan){.counters = mirage_modules_counters(entry),
                          .first = entry->first_counter,
                          .size = entry->counter_count};
    }
}

static void find_lines(void) {
    adopt_modules();
    uint32_t *lines = tracer->lines;
    for (CounterSpan *span = tracer->spans; span < tracer->spans + tracer->span_count; span++) {
        span->lines = lines;
        span->line_count = tracer->scanner->find(span->counters, span->size, lines);
        lines += span->line_count;
    }
}

static void clear_lines(void) {
    for (const CounterSpan *span = tracer->spans; span < tracer->spans + tracer->span_count;
         span++) {
        uint8_t *counters = span->counters;
        for (const uint32_t *line = span->lines, *end = line + span->line_count; line < end; line++)
            memset(counters + *line, 0, SCAN_LINE);
    }
}

static uint32_t *list_hits(const CounterSpan *span, uint32_t *hit) {
    for (size_t i = 0; i < span->line_count; i++) {
        const uint8_t *line = span->counters + span->lines[i];
        uint32_t first = span->first + span->lines[i];
        for (uint64_t left = mirage_scan_counters_hit(line); left; left &= left - 1) {
            unsigned at = (unsigned)__builtin_ctzll(left);
            *hit++ = (first + at) << 8 | line[at];
        }
    }
    return hit;
}

/* A sum, so that no step waits for the one before it. */
static uint32_t hash_path(const uint32_t *hit, const uint32_t *end) {
    uint64_t sum = 0;
    for (; hit < end; hit++)
        sum += mirage_mix(0, (*hit & ~0xffU) | tracer->buckets[*hit & 0xffU]);
    return (uint32_t)mirage_mix(0, sum);
}

static void report(MirageResult *result, unsigned reports) {
    MirageChannel *channel = mirage_link.channel;
    uint32_t *start = channel->traces + channel->batch.trace_used, *end = start;
    for (size_t i = 0; i < tracer->span_count; i++)
        end = list_hits(&tracer->spans[i], end);
    if (reports & MIRAGE_REPORT_PATHS)
        result->path = hash_path(start, end);
    if (reports & MIRAGE_REPORT_TRACES) {
        result->traced = true;
        result->trace_size = (uint32_t)(end - start);
        channel->batch.trace_used += result->trace_size;
    }
}

void mirage_trace_collect(MirageResult *result, unsigned reports) {
    find_lines();
    for (const CounterSpan *span = tracer->spans; span < tracer->spans + tracer->span_count; span++)
        if (tracer->scanner->judge(span->counters, mirage_link.channel->known + span->first,
                                   span->lines, span->line_count, &result->hits))
            reports |= MIRAGE_REPORT_TRACES;
    if (reports)
        report(result, reports);
    clear_lines();
}

bool mirage_trace_has(uint32_t counter) {
    adopt_modules();
    for (const CounterSpan *span = tracer->spans; span < tracer->spans + tracer->span_count; span++)
        if (counter - span->first < span->size)
            return span->counters[counter - span->first];
    return false;
}

void mirage_trace_visit(void (*visit)(uint32_t counter, uint8_t count)) {
    find_lines();
    for (const CounterSpan *span = tracer->spans; span < tracer->spans + tracer->span_count;
         span++) {
        for (size_t i = 0; i < span->line_count; i++) {
            const uint8_t *line = span->counters + span->lines[i];
            for (uint64_t left = mirage_scan_counters_hit(line); left; left &= left - 1) {
                unsigned at = (unsigned)__builtin_ctzll(left);
                visit(span->first + span->lines[i] + at, line[at]);
            }
        }
    }
}

void mirage_trace_discard(void) {
    find_lines();
    clear_lines();
}

void mirage_trace_end_startup(void) {
    find_lines();
    for (const CounterSpan *span = tracer->spans; span < tracer->spans + tracer->span_count; span++)
        for (size_t i = 0; mirage_link.variant == MIRAGE_SOURCE && i < span->line_count; i++)
            memcpy(mirage_link.channel->startup + span->first + span->lines[i],
                   span->counters + span->lines[i], SCAN_LINE);
    clear_lines();
}

void mirage_trace_keep_prefix(void) {
    find_lines();
    for (const CounterSpan *span = tracer->spans; span < tracer->spans + tracer->span_count;
         span++) {
        for (size_t i = 0; i < span->line_count; i++) {
            PrefixLine *line = &tracer->prefix[tracer->prefix_count++];
            line->counters = span->counters + span->lines[i];
            memcpy(line->values, line->counters, SCAN_LINE);
        }
    }
    clear_lines();
}

void mirage_trace_add_prefix(void) {
    for (size_t i = 0; i < tracer->prefix_count; i++)
        memcpy(tracer->prefix[i].counters, tracer->prefix[i].values, SCAN_LINE);
}
