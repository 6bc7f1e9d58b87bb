#include "runner/failure_filter.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/memory.h"

/* Parts of the time that failures take: to go up, to hold them to, and to come down again. */
#define RAISING_SHARE 0.33
#define ALLOWED_THOUSANDTHS 150U
#define LOWERING_SHARE 0.03
/* Those are judged over periods of this length and this many failures, or else of the longest. */
#define PERIOD_NANOS 2e7
#define PERIOD_FAILURES 16U
#define LONGEST_PERIOD_NANOS 5e9
/* A mutant whose failure would add less than this to a run's cost, on average, is always run. */
#define HARMLESS_RISK 0.05F
/* The chance of failure that is assumed for a new value at a place of which nothing is known. */
#define PRIOR_CHANCE 0.05F
/* An aimed input is always run unless failures have given it this chance of failing. */
#define TELLING_CHANCE 0.1F
/* In failures: how far the allowance may be saved up or overdrawn. */
#define MOST_CREDIT 3
#define MOST_DEBT 10

/* Only the start of an input is looked at: a byte for each NANOS_PER_PLACE of a run's cost. */
#define PLACES 512U
#define LEAST_PLACES 64U
#define NANOS_PER_PLACE 32
#define SIZE_PLACE PLACES

#define PHRASE_SLOTS (1U << 14)
#define PHRASE_KINDS 5U
/* A phrase is bad after this many failures without a pass. */
#define BAD_PHRASE_FAILURES 3U
#define MOST_FAILURES 8U
/* Of the passes that hold no bad phrase, the first of a batch and every so many clear their
 * phrases. */
#define CLEARING_STRIDE 16U

/* An offset in the input, or its size. A value that has passed there is safe, and any other is as
 * risky as new values have been so far. */
typedef struct BytePlace {
    uint64_t passed[4];
    float lost_nanos, trials;
} BytePlace;

/* A few bytes in a row, for bugs that no single byte explains. */
typedef struct FilterPhrase {
    uint32_t key;
    uint8_t failures, last_byte;
} FilterPhrase;

struct FailureFilter {
    bool raised;
    double period_nanos, period_failed_nanos;
    size_t period_failures;

    float run_nanos, failure_nanos; /* recent averages */
    Budget budget;                  /* for failures */
    double promised;                /* the nanoseconds of it that this batch may take */
    BytePlace places[PLACES + 1];
    BytePlace unexplained; /* takes the blame that no new value should */
    FilterPhrase phrases[PHRASE_SLOTS];
    uint16_t bad_phrases_by_last_byte[UINT8_MAX + 1];
};

FailureFilter *failure_filter_new(void) {
    FailureFilter *filter = memory_new(1, sizeof *filter);
    filter->budget.thousandths = ALLOWED_THOUSANDTHS;
    return filter;
}

void failure_filter_free(FailureFilter *filter) {
    free(filter);
}

static size_t reach(const FailureFilter *filter, Bytes input) {
    size_t affordable = MAX((size_t)filter->run_nanos / NANOS_PER_PLACE, LEAST_PLACES);
    return MIN(input.size, MIN(affordable, PLACES));
}

/* Exact for small sizes, and in eighths of a doubling above. */
static uint8_t size_value(size_t size) {
    if (size < 96)
        return (uint8_t)size;
    unsigned shift = 60 - (unsigned)__builtin_clzll(size);
    return (uint8_t)MIN(60 + 8 * shift + (size >> shift), UINT8_MAX);
}

static bool has_passed(const BytePlace *place, uint8_t value) {
    return place->passed[value / 64] >> value % 64 & 1;
}

/* Lists the places at which the input has a value that never passed. Returns their number. */
static size_t find_news(const FailureFilter *filter, Bytes input, uint16_t news[PLACES + 1]) {
    size_t count = 0;
    for (size_t at = 0, end = reach(filter, input); at < end; at++)
        if (!has_passed(&filter->places[at], input.data[at]))
            news[count++] = (uint16_t)at;
    if (!has_passed(&filter->places[SIZE_PLACE], size_value(input.size)))
        news[count++] = SIZE_PLACE;
    return count;
}

static float risk_at(const FailureFilter *filter, const BytePlace *place) {
    return (place->lost_nanos + PRIOR_CHANCE * filter->failure_nanos) / (place->trials + 1);
}

/* Of the phrases that end at `at`: one to four bytes anywhere, or two bytes just there. */
static uint32_t phrase_key(Bytes input, size_t at, unsigned kind) {
    bool placed = kind == PHRASE_KINDS - 1;
    uint64_t key = placed ? at + PHRASE_KINDS : kind + 1;
    for (size_t i = 0; i <= at && i <= (placed ? 1 : kind); i++)
        key = key << 8 | input.data[at - i];
    return (uint32_t)((key + kind) * 0x9e3779b97f4a7c15U >> 32);
}

static bool has_bad_phrase(const FailureFilter *filter, Bytes input) {
    for (size_t at = 0, end = reach(filter, input); at < end; at++) {
        for (unsigned kind = 0;
             filter->bad_phrases_by_last_byte[input.data[at]] && kind < PHRASE_KINDS; kind++) {
            uint32_t key = phrase_key(input, at, kind);
            const FilterPhrase *phrase = &filter->phrases[key % PHRASE_SLOTS];
            if (phrase->key == key && phrase->failures >= BAD_PHRASE_FAILURES)
                return true;
        }
    }
    return false;
}

static void set_failures(FailureFilter *filter, FilterPhrase *phrase, unsigned failures) {
    filter->bad_phrases_by_last_byte[phrase->last_byte] +=
        (failures >= BAD_PHRASE_FAILURES) - (phrase->failures >= BAD_PHRASE_FAILURES);
    phrase->failures = (uint8_t)failures;
}

/* A phrase gets a slot only once others' failures have worn its holder down. */
static void note_phrases(FailureFilter *filter, Bytes input, bool failed) {
    for (size_t at = 0, end = reach(filter, input); at < end; at++) {
        for (unsigned kind = 0; kind < PHRASE_KINDS; kind++) {
            uint32_t key = phrase_key(input, at, kind);
            FilterPhrase *phrase = &filter->phrases[key % PHRASE_SLOTS];
            if (phrase->key == key)
                set_failures(filter, phrase,
                             failed ? MIN(phrase->failures + 1U, MOST_FAILURES) : 0);
            else if (failed && phrase->failures > 1)
                set_failures(filter, phrase, phrase->failures - 1U);
            else if (failed)
                *phrase = (FilterPhrase){key, 1, input.data[at]};
        }
    }
}

static double unpromised(const FailureFilter *filter) {
    return (double)budget_left(filter->budget, 0) - filter->promised;
}

bool failure_filter_admits(FailureFilter *filter, Bytes input) {
    if (!filter->raised)
        return true;
    uint16_t news[PLACES + 1];
    float risk = 0;
    for (size_t i = find_news(filter, input, news); i > 0; i--)
        risk += risk_at(filter, &filter->places[news[i - 1]]);
    double left = unpromised(filter);
    float harmless = HARMLESS_RISK * filter->run_nanos;
    risk = MIN(risk, filter->failure_nanos);
    if (risk > harmless && risk > left)
        return false;
    if (has_bad_phrase(filter, input))
        risk = filter->failure_nanos;
    if (risk > harmless && risk > left)
        return false;
    filter->promised += risk;
    return true;
}

bool failure_filter_admits_aimed(FailureFilter *filter, Bytes input) {
    if (!filter->raised)
        return true;
    uint16_t news[PLACES + 1];
    float risk = has_bad_phrase(filter, input) ? filter->failure_nanos : 0;
    for (size_t i = find_news(filter, input, news); i > 0; i--) {
        const BytePlace *place = &filter->places[news[i - 1]];
        risk = MAX(risk, place->lost_nanos / (place->trials + 1));
    }
    if (risk > TELLING_CHANCE * filter->failure_nanos && risk > unpromised(filter))
        return false;
    filter->promised += risk;
    return true;
}

/* The new values share the blame by how much each was suspected. */
static void learn_failure(FailureFilter *filter, Bytes input, float nanos) {
    uint16_t news[PLACES + 1];
    size_t count = find_news(filter, input, news);
    float total = risk_at(filter, &filter->unexplained);
    for (size_t i = 0; i < count; i++)
        total += risk_at(filter, &filter->places[news[i]]);
    filter->unexplained.lost_nanos += nanos * risk_at(filter, &filter->unexplained) / total;
    for (size_t i = 0; i < count; i++) {
        BytePlace *place = &filter->places[news[i]];
        place->lost_nanos += nanos * risk_at(filter, place) / total;
        place->trials++;
    }
    note_phrases(filter, input, true);
}

static void learn_pass(FailureFilter *filter, Bytes input, bool clearing) {
    uint16_t news[PLACES + 1];
    for (size_t i = find_news(filter, input, news); i > 0; i--) {
        size_t at = news[i - 1];
        uint8_t value = at == SIZE_PLACE ? size_value(input.size) : input.data[at];
        filter->places[at].passed[value / 64] |= UINT64_C(1) << value % 64;
        filter->places[at].trials++;
    }
    if (clearing || has_bad_phrase(filter, input))
        note_phrases(filter, input, false);
}

/* Failures come first, so that the passes clear what they have in common with them. */
static void study(FailureFilter *filter, const Run *runs, size_t count, float failure_nanos) {
    for (size_t i = 0; i < count; i++)
        if (runs[i].status >= RUN_CRASH)
            learn_failure(filter, runs[i].input, failure_nanos);
    for (size_t i = 0, passes = 0; i < count; i++)
        if (runs[i].status < RUN_CRASH)
            learn_pass(filter, runs[i].input, passes++ % CLEARING_STRIDE == 0);
    filter->unexplained.trials += (float)count;
}

static void close_period(FailureFilter *filter) {
    bool telling =
        filter->period_nanos >= PERIOD_NANOS && filter->period_failures >= PERIOD_FAILURES;
    if (!telling && filter->period_nanos < LONGEST_PERIOD_NANOS)
        return;
    double share = filter->period_failed_nanos / filter->period_nanos;
    if (!filter->raised)
        filter->budget.in_hand = 0;
    filter->raised = filter->raised ? share > LOWERING_SHARE : telling && share > RAISING_SHARE;
    filter->period_nanos = filter->period_failed_nanos = 0;
    filter->period_failures = 0;
}

static void blend(float *average, float sample) {
    *average = *average ? *average + (sample - *average) / 16 : sample;
}

void failure_filter_learn(FailureFilter *filter, const Run *runs, size_t count, uint64_t nanos,
                          uint64_t failed_nanos) {
    size_t failures = 0;
    for (size_t i = 0; failed_nanos && i < count; i++)
        failures += runs[i].status >= RUN_CRASH;
    float failure_nanos = failures ? (float)failed_nanos / (float)failures : 0;
    if (failures)
        blend(&filter->failure_nanos, failure_nanos);
    if (count > failures)
        blend(&filter->run_nanos, (float)(nanos - failed_nanos) / (float)(count - failures));
    if (filter->raised)
        study(filter, runs, count, failure_nanos);

    budget_spend(&filter->budget, failed_nanos);
    budget_settle(&filter->budget, nanos, (int64_t)(-MOST_DEBT * filter->failure_nanos),
                  (int64_t)(MOST_CREDIT * filter->failure_nanos));
    filter->promised = 0;
    filter->period_nanos += (double)nanos;
    filter->period_failed_nanos += (double)failed_nanos;
    filter->period_failures += failures;
    close_period(filter);
}
