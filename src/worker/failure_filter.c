#include "worker/failure_filter.h"

#include "base/clock.h"
#include "base/memory.h"

/* Parts of the time that failures take: to go up, to hold them to, and to come down again. */
#define RAISING_SHARE 0.33
#define ALLOWED_SHARE 0.15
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
/* A phrase is an omen after this many failures without a pass. */
#define OMEN_FAILURES 3U
#define MOST_FAILURES 8U
/* Of the passes that hold no omen, the first of a batch and every so many clear their phrases. */
#define CLEARING_STRIDE 16U

/* An offset in the input, or its size. A value that has passed there is safe, and any other is as
 * risky as new values have been so far. */
typedef struct Place {
    uint64_t passed[4];
    float lost_nanos, trials;
} Place;

/* A few bytes in a row, for bugs that no single byte explains. */
typedef struct Phrase {
    uint32_t key;
    uint8_t failures, last_byte;
} Phrase;

struct Shield {
    bool raised;
    double period_nanos, period_failed_nanos;
    size_t period_failures;

    float run_nanos, failure_nanos; /* recent averages */
    double credit, promised;        /* nanoseconds that failures may take, and may of this batch */
    Place places[PLACES + 1];
    Place unexplained; /* takes the blame that no new value should */
    Phrase phrases[PHRASE_SLOTS];
    uint16_t omens_by_last_byte[UINT8_MAX + 1];
};

Shield *shield_new(void) {
    return memory_new(1, sizeof(Shield));
}

void shield_free(Shield *shield) {
    free(shield);
}

static size_t reach(const Shield *shield, Bytes input) {
    size_t affordable = MAX((size_t)shield->run_nanos / NANOS_PER_PLACE, LEAST_PLACES);
    return MIN(input.size, MIN(affordable, PLACES));
}

/* Exact for small sizes, and in eighths of a doubling above. */
static uint8_t size_value(size_t size) {
    if (size < 96)
        return (uint8_t)size;
    unsigned shift = 60 - (unsigned)__builtin_clzll(size);
    return (uint8_t)MIN(60 + 8 * shift + (size >> shift), UINT8_MAX);
}

static bool has_passed(const Place *place, uint8_t value) {
    return place->passed[value / 64] >> value % 64 & 1;
}

/* Lists the places at which the input has a value that never passed. Returns their number. */
static size_t find_news(const Shield *shield, Bytes input, uint16_t news[PLACES + 1]) {
    size_t count = 0;
    for (size_t at = 0, end = reach(shield, input); at < end; at++)
        if (!has_passed(&shield->places[at], input.data[at]))
            news[count++] = (uint16_t)at;
    if (!has_passed(&shield->places[SIZE_PLACE], size_value(input.size)))
        news[count++] = SIZE_PLACE;
    return count;
}

static float risk_at(const Shield *shield, const Place *place) {
    return (place->lost_nanos + PRIOR_CHANCE * shield->failure_nanos) / (place->trials + 1);
}

/* Of the phrases that end at `at`: one to four bytes anywhere, or two bytes just there. */
static uint32_t phrase_key(Bytes input, size_t at, unsigned kind) {
    bool placed = kind == PHRASE_KINDS - 1;
    uint64_t key = placed ? at + PHRASE_KINDS : kind + 1;
    for (size_t i = 0; i <= at && i <= (placed ? 1 : kind); i++)
        key = key << 8 | input.data[at - i];
    return (uint32_t)((key + kind) * 0x9e3779b97f4a7c15U >> 32);
}

static bool has_omen(const Shield *shield, Bytes input) {
    for (size_t at = 0, end = reach(shield, input); at < end; at++) {
        for (unsigned kind = 0; shield->omens_by_last_byte[input.data[at]] && kind < PHRASE_KINDS;
             kind++) {
            uint32_t key = phrase_key(input, at, kind);
            const Phrase *phrase = &shield->phrases[key % PHRASE_SLOTS];
            if (phrase->key == key && phrase->failures >= OMEN_FAILURES)
                return true;
        }
    }
    return false;
}

static void set_failures(Shield *shield, Phrase *phrase, unsigned failures) {
    shield->omens_by_last_byte[phrase->last_byte] +=
        (failures >= OMEN_FAILURES) - (phrase->failures >= OMEN_FAILURES);
    phrase->failures = (uint8_t)failures;
}

/* A phrase gets a slot only once others' failures have worn its holder down. */
static void note_phrases(Shield *shield, Bytes input, bool failed) {
    for (size_t at = 0, end = reach(shield, input); at < end; at++) {
        for (unsigned kind = 0; kind < PHRASE_KINDS; kind++) {
            uint32_t key = phrase_key(input, at, kind);
            Phrase *phrase = &shield->phrases[key % PHRASE_SLOTS];
            if (phrase->key == key)
                set_failures(shield, phrase,
                             failed ? MIN(phrase->failures + 1U, MOST_FAILURES) : 0);
            else if (failed && phrase->failures > 1)
                set_failures(shield, phrase, phrase->failures - 1U);
            else if (failed)
                *phrase = (Phrase){key, 1, input.data[at]};
        }
    }
}

bool shield_admits(Shield *shield, Bytes input) {
    if (!shield->raised)
        return true;
    uint16_t news[PLACES + 1];
    float risk = 0;
    for (size_t i = find_news(shield, input, news); i > 0; i--)
        risk += risk_at(shield, &shield->places[news[i - 1]]);
    double left = shield->credit - shield->promised;
    float harmless = HARMLESS_RISK * shield->run_nanos;
    risk = MIN(risk, shield->failure_nanos);
    if (risk > harmless && risk > left)
        return false;
    if (has_omen(shield, input))
        risk = shield->failure_nanos;
    if (risk > harmless && risk > left)
        return false;
    shield->promised += risk;
    return true;
}

bool shield_admits_aimed(Shield *shield, Bytes input) {
    if (!shield->raised)
        return true;
    uint16_t news[PLACES + 1];
    float risk = has_omen(shield, input) ? shield->failure_nanos : 0;
    for (size_t i = find_news(shield, input, news); i > 0; i--) {
        const Place *place = &shield->places[news[i - 1]];
        risk = MAX(risk, place->lost_nanos / (place->trials + 1));
    }
    if (risk > TELLING_CHANCE * shield->failure_nanos && risk > shield->credit - shield->promised)
        return false;
    shield->promised += risk;
    return true;
}

/* The new values share the blame by how much each was suspected. */
static void learn_failure(Shield *shield, Bytes input, float nanos) {
    uint16_t news[PLACES + 1];
    size_t count = find_news(shield, input, news);
    float total = risk_at(shield, &shield->unexplained);
    for (size_t i = 0; i < count; i++)
        total += risk_at(shield, &shield->places[news[i]]);
    shield->unexplained.lost_nanos += nanos * risk_at(shield, &shield->unexplained) / total;
    for (size_t i = 0; i < count; i++) {
        Place *place = &shield->places[news[i]];
        place->lost_nanos += nanos * risk_at(shield, place) / total;
        place->trials++;
    }
    note_phrases(shield, input, true);
}

static void learn_pass(Shield *shield, Bytes input, bool clearing) {
    uint16_t news[PLACES + 1];
    for (size_t i = find_news(shield, input, news); i > 0; i--) {
        size_t at = news[i - 1];
        uint8_t value = at == SIZE_PLACE ? size_value(input.size) : input.data[at];
        shield->places[at].passed[value / 64] |= UINT64_C(1) << value % 64;
        shield->places[at].trials++;
    }
    if (clearing || has_omen(shield, input))
        note_phrases(shield, input, false);
}

/* Failures come first, so that the passes clear what they have in common with them. */
static void study(Shield *shield, const Run *runs, size_t count, float failure_nanos) {
    for (size_t i = 0; i < count; i++)
        if (runs[i].status >= RUN_CRASH)
            learn_failure(shield, runs[i].input, failure_nanos);
    for (size_t i = 0, passes = 0; i < count; i++)
        if (runs[i].status < RUN_CRASH)
            learn_pass(shield, runs[i].input, passes++ % CLEARING_STRIDE == 0);
    shield->unexplained.trials += (float)count;
}

static void close_period(Shield *shield) {
    bool telling =
        shield->period_nanos >= PERIOD_NANOS && shield->period_failures >= PERIOD_FAILURES;
    if (!telling && shield->period_nanos < LONGEST_PERIOD_NANOS)
        return;
    double share = shield->period_failed_nanos / shield->period_nanos;
    if (!shield->raised)
        shield->credit = 0;
    shield->raised = shield->raised ? share > LOWERING_SHARE : telling && share > RAISING_SHARE;
    shield->period_nanos = shield->period_failed_nanos = 0;
    shield->period_failures = 0;
}

static void blend(float *average, float sample) {
    *average = *average ? *average + (sample - *average) / 16 : sample;
}

void shield_learn(Shield *shield, const Run *runs, size_t count, uint64_t nanos,
                  uint64_t failed_nanos) {
    size_t failures = 0;
    for (size_t i = 0; failed_nanos && i < count; i++)
        failures += runs[i].status >= RUN_CRASH;
    float failure_nanos = failures ? (float)failed_nanos / (float)failures : 0;
    if (failures)
        blend(&shield->failure_nanos, failure_nanos);
    if (count > failures)
        blend(&shield->run_nanos, (float)(nanos - failed_nanos) / (float)(count - failures));
    if (shield->raised)
        study(shield, runs, count, failure_nanos);

    double credit = shield->credit + ALLOWED_SHARE * (double)nanos - (double)failed_nanos;
    shield->credit =
        MAX(MIN(credit, MOST_CREDIT * shield->failure_nanos), -MOST_DEBT * shield->failure_nanos);
    shield->promised = 0;
    shield->period_nanos += (double)nanos;
    shield->period_failed_nanos += (double)failed_nanos;
    shield->period_failures += failures;
    close_period(shield);
}
