#include "search/phrases/walker.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "phrases/edit/literals.h"

/* A walk takes no further step after this long, since the other stages wait for it. */
#define WALK_NANOS (500 * NANOS_PER_MILLI)
#define DIGITS 96U
/* The lexer's counter must rise by this much for those, even if its loop is unrolled. */
#define LEAST_RISE 20U
#define MAX_CALIBRATIONS 3U
#define MAX_STEPS 12U
#define STEPS_AT_ONCE 12U
#define MAX_BATCHES 24U
/* From this many steps on, a walk looks for its end. */
#define SETTLING_STEPS 5U
#define MAX_DRAWS 24U
#define RETRY_ONE_IN 64U
#define MAX_MEMORY (1U << 19)
#define UNKNOWN_NAME "qj"

/* What is remembered of a step after two lexemes. Each time that it is taken adds 1. */
enum {
    STEP_UNTRIED,
    STEP_REFUSED,
    STEP_USABLE
};

struct Walker {
    Runner *runner;
    Language *language;
    const Grader *grader;
    Rng *rng;
    unsigned calibrations;
    uint32_t counter, rise; /* in the lexer's loop over digits; `rise` is 0 until that is found */
    Map memory;

    /* The current walk. */
    Passage passage;
    uint64_t end;
    Buffer start, text, steps[STEPS_AT_ONCE];
    Lexed lexed; /* of `start` */
};

Walker *walker_new(Runner *runner, Language *language, const Grader *grader, Rng *rng) {
    Walker walker = {runner, language, grader, .rng = rng};
    return memory_copy(&walker, sizeof walker);
}

void walker_free(Walker *walker) {
    map_free(&walker->memory);
    buffer_free(&walker->start);
    buffer_free(&walker->text);
    for (size_t i = 0; i < STEPS_AT_ONCE; i++)
        buffer_free(&walker->steps[i]);
    lexemes_free(&walker->lexed);
    free(walker);
}

static Bytes with_digits(Walker *walker, Bytes step) {
    buffer_assign(&walker->text, buffer_bytes(&walker->start));
    text_add(&walker->text, " %.*s ", (int)step.size, step.size ? (const char *)step.data : "");
    for (unsigned i = 0; i < DIGITS; i++)
        buffer_append(&walker->text, text_bytes("7"));
    return buffer_bytes(&walker->text);
}

/* No parser gets past all of these. */
static Bytes with_dead_end(Walker *walker) {
    return with_digits(walker, text_bytes("= ) , ] = )"));
}

static Trace trace_of(const Walker *walker, const Run *run) {
    return run && run->status == RUN_OK ? runner_trace(walker->runner, run) : (Trace){0};
}

/* Compares digits in the place of a lexeme that was accepted with digits behind a dead end. */
static void calibrate(Walker *walker) {
    walker->calibrations++;
    if (!passage_queue(walker->passage, walker->runner, with_dead_end(walker)))
        return;
    passage_queue(walker->passage, walker->runner, with_digits(walker, text_bytes("")));
    BatchResult batch = runner_run(walker->runner, REPORT_TRACES);
    if (batch.count < 2)
        return;
    Trace unread = trace_of(walker, &batch.runs[0]), read = trace_of(walker, &batch.runs[1]);
    for (size_t i = 0; unread.size && i < read.size; i++) {
        uint32_t counter = hit_counter(read.hits[i]);
        unsigned before = trace_count(unread, counter), after = hit_count(read.hits[i]);
        /* Converting the number has loops too, but only one that is accepted gets there. */
        unsigned rise =
            after >= before + LEAST_RISE && after <= before + DIGITS + 2 ? after - before : 0;
        if (rise > walker->rise) {
            walker->counter = counter;
            walker->rise = rise;
        }
    }
}

static uint64_t key_of(const Walker *walker, Bytes step) {
    size_t count = walker->lexed.lexemes.count;
    uint64_t context = (uint64_t)lexed_class(&walker->lexed, count - 2) << 32 |
                       lexed_class(&walker->lexed, count - 1);
    return rng_mix(context) + lexemes_hash(step);
}

static Bytes draw_name(const Walker *walker) {
    for (unsigned draws = 0; draws < MAX_DRAWS; draws++) {
        size_t index = rng_below(walker->rng, walker->lexed.lexemes.count);
        if (lexed_kind(&walker->lexed, index) == LEXEME_WORD)
            return lexed_bytes(&walker->lexed, index);
    }
    return text_bytes("a");
}

/* The longer nothing fits, the likelier it is a keyword that is not known as one. */
static void draw_step(Walker *walker, Buffer *step, unsigned batches) {
    static const char *const signs[] = {"1", "'a'", "\"a\"", "(",   ")",  "{", "}",
                                        "[", "]",   ",",     ";",   "=",  ":", ".",
                                        "*", "()",  "{}",    "(1)", "$a", "\n"};
    const Vocabulary *vocabulary = walker->language->vocabulary;
    Rng *rng = walker->rng;
    size_t choice = rng_below(rng, 16 + batches);
    step->size = 0;
    if (choice < 4) {
        buffer_append(step, text_bytes(signs[rng_below(rng, COUNT_OF(signs))]));
    } else if (choice < 5) {
        literals_add_operator(step, walker->language, rng);
    } else if (choice < 6) {
        Bytes name = draw_name(walker);
        text_add(step, "(%.*s)", (int)name.size, (const char *)name.data);
    } else if (choice < 14) {
        buffer_append(step, vocabulary_draw_keyword(vocabulary, rng));
    }
    if (!step->size && vocabulary_count(vocabulary))
        buffer_append(step,
                      vocabulary_word(vocabulary, rng_below(rng, vocabulary_count(vocabulary))));
}

/* The first step is always a name that the target does not know. */
static BatchResult run_steps(Walker *walker, unsigned batches) {
    buffer_assign(&walker->steps[0], text_bytes(UNKNOWN_NAME));
    bool queued = passage_queue(walker->passage, walker->runner, with_dead_end(walker));
    for (size_t i = 0; queued && i < STEPS_AT_ONCE; i++) {
        Buffer *step = &walker->steps[i];
        for (unsigned draws = 0; i && draws < MAX_DRAWS; draws++) {
            draw_step(walker, step, batches);
            if (map_get(&walker->memory, key_of(walker, buffer_bytes(step))) != STEP_REFUSED ||
                rng_one_in(walker->rng, RETRY_ONE_IN))
                break;
        }
        queued =
            passage_queue(walker->passage, walker->runner, with_digits(walker, buffer_bytes(step)));
    }
    return runner_run(walker->runner, REPORT_TRACES);
}

/* Lower is better: steps that have seldom been taken here, and in the end those that close. */
static uint64_t rank_of(Walker *walker, Bytes step, uint32_t memory, bool settles) {
    if (!settles)
        return rng_below(walker->rng, (uint64_t)(memory - STEP_REFUSED) * 256);
    bool closes = step.data[0] == ')' || step.data[0] == ']' || step.data[0] == '}';
    bool is_value = step.size <= 3 && step.data[0] != ',' && step.data[0] != '.' &&
                    (step.size > 1 || step.data[0] == '1');
    return rng_below(walker->rng, closes || is_value ? 64 : 256);
}

/* Returns the step to take, or NULL if the parser could use none. */
static const Buffer *choose_step(Walker *walker, BatchResult batch, bool settles) {
    Vocabulary *vocabulary = walker->language->vocabulary;
    const Buffer *best = NULL;
    uint64_t best_rank = UINT64_MAX;
    bool takes_names = false;
    for (size_t i = 1; i < batch.count; i++) {
        Bytes step = buffer_bytes(&walker->steps[i - 1]);
        unsigned before = trace_count(trace_of(walker, &batch.runs[0]), walker->counter);
        bool is_usable = trace_count(trace_of(walker, &batch.runs[i]), walker->counter) >=
                         before + walker->rise * 3 / 4;
        uint32_t *memory = map_at(&walker->memory, key_of(walker, step));
        *memory = is_usable ? MAX(*memory, STEP_USABLE) : MAX(*memory, STEP_REFUSED);
        takes_names |= i == 1 && is_usable;
        if (!is_usable || !step.size)
            continue;
        if (i > 1 && step.size > 1 && lexemes_is_word_byte(step.data[0]) && step.data[0] != '$') {
            if (!takes_names && !vocabulary_is_keyword(vocabulary, lexemes_hash(step)))
                vocabulary_note_exchange(vocabulary, step, false);
            /* Where any name will do, most words are just that. */
            if (takes_names && (!vocabulary_is_keyword(vocabulary, lexemes_hash(step)) ||
                                !rng_one_in(walker->rng, 4)))
                continue;
        }
        uint64_t rank = rank_of(walker, step, i == 1 ? STEP_USABLE : *memory, settles);
        if (rank < best_rank) {
            best_rank = rank;
            best = &walker->steps[i - 1];
        }
    }
    return best;
}

static bool take_step(Walker *walker, bool settles) {
    const Buffer *step = NULL;
    for (unsigned batches = 0;
         !step && batches < MAX_BATCHES && runner_now(walker->runner) < walker->end; batches++)
        step = choose_step(walker, run_steps(walker, batches), settles);
    if (!step)
        return false;
    ++*map_at(&walker->memory, key_of(walker, buffer_bytes(step)));
    /* The name lies in the start. */
    buffer_assign(&walker->text, step == walker->steps ? draw_name(walker) : buffer_bytes(step));
    text_add(&walker->start, " ");
    buffer_append(&walker->start, buffer_bytes(&walker->text));
    language_read(walker->language, &walker->lexed, buffer_bytes(&walker->start));
    return true;
}

static void close_brackets(Buffer *text, const Lexed *lexed) {
    for (size_t i = lexed->lexemes.count; i--;) {
        uint8_t byte = lexed_bytes(lexed, i).data[0];
        if (lexed_kind(lexed, i) == LEXEME_STRAY && (byte == '(' || byte == '[' || byte == '{'))
            text_add(text, "%c", byte + (byte == '(' ? 1 : 2));
    }
}

/* Runs the start with its brackets closed, or with the `rest` of the passage if that is given. */
static bool is_complete(Walker *walker, Bytes rest) {
    buffer_assign(&walker->text, buffer_bytes(&walker->start));
    if (rest.size)
        lexemes_join(&walker->text, rest);
    else
        close_brackets(&walker->text, &walker->lexed);
    Bytes text = buffer_bytes(&walker->text);
    Trace trace = trace_of(walker, passage_run(walker->passage, walker->runner, text));
    if (!trace.size || grader_grade(walker->grader, trace) == GRADE_REJECTED)
        return false;
    Lexed lexed = {0};
    language_read(walker->language, &lexed, text);
    language_add_text(walker->language, &lexed);
    lexemes_free(&lexed);
    return true;
}

/* New statements are the most wanted, and those at the end can use all that the others define. */
static size_t draw_start(const Walker *walker) {
    size_t count = walker->lexed.lexemes.count, index = rng_below(walker->rng, count + 1);
    if (rng_one_in(walker->rng, 3))
        return count;
    if (rng_one_in(walker->rng, 3))
        while (!phrase_starts_statement(&walker->lexed, index))
            index--;
    return index;
}

void walker_walk(Walker *walker, Passage passage) {
    if (!walker->rise && walker->calibrations == MAX_CALIBRATIONS)
        return;
    if (walker->memory.count > MAX_MEMORY)
        map_free(&walker->memory);
    walker->passage = passage;
    walker->end = runner_now(walker->runner) + WALK_NANOS;
    Bytes text = passage_text(passage);
    language_read(walker->language, &walker->lexed, text);
    size_t index = walker->rise ? draw_start(walker) : walker->calibrations;
    index = MIN(index, walker->lexed.lexemes.count);
    size_t end = phrase_extent(&walker->lexed, (Phrase){index, index}).end;
    buffer_assign(&walker->start, (Bytes){text.data, end});
    if (index == walker->lexed.lexemes.count && !phrase_starts_statement(&walker->lexed, index) &&
        rng_one_in(walker->rng, 2))
        text_add(&walker->start, ";");
    language_read(walker->language, &walker->lexed, buffer_bytes(&walker->start));
    if (!walker->rise) {
        calibrate(walker);
        return;
    }
    Bytes rest = extent_bytes(text, (Extent){end, text.size});
    for (unsigned steps = 1; steps <= MAX_STEPS && take_step(walker, steps >= SETTLING_STEPS);
         steps++) {
        bool is_done = rest.size && is_complete(walker, rest);
        is_done |= is_complete(walker, (Bytes){0});
        if (is_done && rng_one_in(walker->rng, 2))
            break;
    }
}
