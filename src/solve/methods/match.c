#include "solve/methods/match.h"

#include "solve/methods/guess.h"
#include "solve/methods/invert.h"
#include "solve/problem/numeral.h"

#define BYTE_NODES 48U
/* Each byte has its own inversion, and a long keyword is worth them all. */
#define BYTE_FUEL 1200
/* The most input bytes that are taken to encode one of an operand. */
#define MAX_STRIDE 4U
/* Fewer printable bytes than this are as likely to be a number. */
#define MIN_KEYWORD 3U
#define CASE_BIT ('a' - 'A')

/* The operand that is to be changed. */
typedef struct MatchSubject {
    const uint8_t *bytes;
    TermId terms[MIRAGE_MAX_OPERAND];
    size_t size;     /* up to its NUL, or to the end of what came from the input */
    size_t labelled; /* as `size`, but with the NUL if that is the input's own */
    bool ended;      /* the log shows its end */
} MatchSubject;

/* What it should become. */
typedef struct CompareModel {
    Bytes text;
    bool ends; /* and then a NUL */
} CompareModel;

/* One way to copy the model. */
typedef struct OperandCopy {
    Problem *problem;
    uint8_t predicate;
    const MatchSubject *subject;
    bool literal; /* write the bytes as they are, whatever the log says was done to them */
    Flaws flaws;
} OperandCopy;

static CompareModel model_of(uint8_t predicate, Bytes operand) {
    CompareModel model = {operand, false};
    model.ends = predicate & MIRAGE_STRINGS && model.text.size > 0 &&
                 model.text.data[model.text.size - 1] == 0;
    model.text.size -= model.ends;
    return model;
}

static const Term *term_at(const OperandCopy *copy, size_t index) {
    return trial_term(copy->problem->trial, copy->subject->terms[index]);
}

/* Only the first `limit` bytes and the last get terms of their own: no others are looked at. */
static bool read_subject(const OperandCopy *copy, MemoryOperand operand, size_t limit,
                         MatchSubject *subject) {
    Problem *problem = copy->problem;
    Formula *formula = &problem->trial->formula;
    CompareModel model = model_of(copy->predicate, operand.bytes);
    size_t size = operand.bytes.size;
    while (size > 0 && !operand.labels[size - 1])
        size--;
    subject->bytes = operand.bytes.data;

    subject->labelled = size;
    subject->size = MIN(size, model.text.size);
    subject->ended = model.ends || size < operand.bytes.size || size < limit;
    for (size_t i = 0; i < size; i++)
        subject->terms[i] =
            i < limit || i + 2 >= size
                ? formula_add(formula, operand.labels[i], operand.bytes.data[i], BYTE_NODES)
                : 0;
    trial_adopt(problem->trial);
    problem->trial->fuel += (int64_t)(BYTE_FUEL * MIN(size, limit));
    return size > 0;
}

static bool set_byte(const OperandCopy *copy, size_t index, uint8_t value) {
    Trial *trial = copy->problem->trial;
    const Term *term = term_at(copy, index);
    TermId id = copy->subject->terms[index];
    if (copy->literal && term->first == term->last) {
        id = formula_add(&trial->formula, term->first + 1,
                         trial->formula.log->input.data[term->first], 1);
        trial_adopt(trial);
    }
    if (invert_term(trial, id, (Demand){value, 0xff}, (Choices){0}))
        return true;
    bool folds = copy->predicate & MIRAGE_FOLD_CASE;
    return folds && numeral_digit(value) >= 10 && numeral_digit(value) < 36 &&
           invert_term(trial, id, (Demand){value ^ CASE_BIT, 0xff}, (Choices){0});
}

/* Returns the number of bytes that it could not set. */
static unsigned set_bytes(const OperandCopy *copy, size_t start, Bytes bytes) {
    unsigned failures = 0;
    for (size_t i = 0; i < bytes.size; i++)
        failures += !set_byte(copy, start + i, bytes.data[i]);
    if (failures || copy->literal)
        return failures;
    uint8_t ignored = copy->predicate & MIRAGE_FOLD_CASE ? CASE_BIT : 0;
    for (size_t i = 0; i < bytes.size; i++) { /* one byte's change may have spoilt another */
        uint64_t value = trial_value(copy->problem->trial, copy->subject->terms[start + i]);
        failures += ((value ^ bytes.data[i]) & ~(uint64_t)ignored) != 0;
    }
    return failures;
}

/* Input that would decode to some bytes. */
typedef struct Encoding {
    uint8_t bytes[MAX_STRIDE * (MIRAGE_MAX_OPERAND + 1)];
    size_t size;
} Encoding;

/* Appends what the subject's byte at `index` would have to come from to be `value`. */
static void encode(const OperandCopy *copy, size_t index, uint8_t value, Encoding *encoding) {
    Trial *trial = copy->problem->trial;
    const Term *term = term_at(copy, index);
    size_t mark = trial->depth;
    if (term->first <= term->last && term->last - term->first < MAX_STRIDE &&
        set_byte(copy, index, value)) {
        for (uint32_t offset = term->first; offset <= term->last; offset++)
            encoding->bytes[encoding->size++] = trial->bytes.data[offset];
    } else {
        encoding->bytes[encoding->size++] = value;
    }
    trial_undo(trial, mark);
}

static void offer(OperandCopy *copy, size_t offset, size_t removed, Bytes bytes) {
    Tail tail = {offset, MIN(removed, copy->problem->log->input.size - offset), bytes};
    problem_offer(copy->problem, copy->flaws, &tail);
    copy->flaws.order++;
}

/* The offset after the input behind the subject's first `count` bytes, or SIZE_MAX. */
static size_t end_of(const OperandCopy *copy, size_t count) {
    const Term *term = term_at(copy, count ? count - 1 : 0);
    if (term->first > term->last)
        return SIZE_MAX;
    return count ? (size_t)term->last + 1 : term->first;
}

/* A word that is too long for the log is taken to go on to the next byte that is no part of one. */
static size_t end_of_word(const OperandCopy *copy) {
    const Buffer *input = &copy->problem->log->input;
    size_t end = end_of(copy, copy->subject->size), limit = MIN(end + PATCH_MAX_BYTES, input->size);
    while (!copy->subject->ended && end < limit && numeral_digit(input->data[end]) < 36)
        end++;
    return end;
}

/* Puts the text that is still missing, and then `ending`, over what is there. */
static void offer_ended(OperandCopy *copy, size_t offset, Encoding rest, size_t body,
                        uint8_t ending) {
    rest.bytes[body] = ending;
    offer(copy, offset, body + 1, (Bytes){rest.bytes, body + 1});
}

/* The subject ends at the input's own NUL, or at a delimiter for which the parser put one. A NUL
 * seldom fails, so it is among the first two; but a parser goes on only after its delimiter. */
static void offer_endings(OperandCopy *copy, size_t offset, const Encoding *rest, size_t body,
                          bool ends) {
    const Buffer *input = &copy->problem->log->input;
    size_t end = end_of_word(copy);
    Bytes text = {rest->bytes, body}, terminated = {rest->bytes, rest->size};
    bool own_nul = copy->subject->labelled > copy->subject->size;
    bool overwrite_first = !ends || own_nul,
         blank_first = !overwrite_first && end >= input->size && offset < end;
    if (blank_first)
        offer_ended(copy, offset, *rest, body, ' ');
    if (overwrite_first || blank_first)
        offer(copy, offset, terminated.size, terminated);
    if (end >= offset && end != SIZE_MAX)
        offer(copy, offset, end - offset, text);
    if (overwrite_first || blank_first)
        return;
    offer(copy, offset, terminated.size, terminated);
    if (end < input->size)
        offer_ended(copy, offset, *rest, body, input->data[end]);
    if (body > 0)
        offer(copy, offset, body, text);
}

static void copy_model(OperandCopy *copy, CompareModel model) {
    const MatchSubject *subject = copy->subject;
    size_t common = MIN(subject->size, model.text.size), last = subject->labelled - 1;
    bool same_size = subject->size == model.text.size && (subject->ended || !model.ends);
    bool fits = same_size || (subject->size > common && !model.ends);
    Encoding rest;
    rest.size = 0;
    for (size_t i = common; i < model.text.size; i++)
        encode(copy, MIN(i, last), model.text.data[i], &rest);
    size_t body = rest.size, offset = end_of(copy, common);
    if (model.ends && !fits)
        encode(copy, MIN(model.text.size, last), 0, &rest);
    copy->flaws.doubts += set_bytes(copy, 0, (Bytes){model.text.data, common});
    if (fits || offset == SIZE_MAX)
        problem_offer(copy->problem, copy->flaws, NULL);
    else
        offer_endings(copy, offset, &rest, body, model.ends);
    trial_undo(copy->problem->trial, 0);
}

/* A separator is of most use in the middle, and a keyword at the start. */
static void plant_needle(OperandCopy *copy, CompareModel needle) {
    const MatchSubject *subject = copy->subject;
    needle.ends = false;
    if (subject->size <= needle.text.size) {
        copy_model(copy, needle);
        return;
    }
    size_t spare = subject->size - needle.text.size, starts[] = {spare / 2, 0, spare};
    for (size_t i = 0; i < COUNT_OF(starts); i++, copy->flaws.order++) {
        Flaws flaws = copy->flaws;
        flaws.doubts += set_bytes(copy, starts[i], needle.text);
        problem_offer(copy->problem, flaws, NULL);
        trial_undo(copy->problem->trial, 0);
    }
    Encoding encoding;
    encoding.size = 0;
    for (size_t i = 0; i < needle.text.size; i++)
        encode(copy, subject->size - 1, needle.text.data[i], &encoding);
    if (end_of(copy, subject->size) != SIZE_MAX)
        offer(copy, end_of(copy, subject->size), 0, (Bytes){encoding.bytes, encoding.size});
}

/* The subject is the needle: any part of the haystack will do. */
static void pick_needle(OperandCopy *copy, CompareModel haystack) {
    size_t size = MAX(copy->subject->size, 1);
    if (haystack.text.size <= size) {
        copy_model(copy, haystack);
        return;
    }
    size_t spare = haystack.text.size - size, starts[] = {0, spare / 2, spare};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        OperandCopy part = *copy;
        part.flaws.order += (unsigned)i;
        copy_model(&part, (CompareModel){{haystack.text.data + starts[i], size}, false});
    }
}

static void make_match(OperandCopy copy, unsigned side, CompareModel model) {
    if (!(copy.predicate & MIRAGE_SEARCH))
        copy_model(&copy, model);
    else if (side == 0)
        plant_needle(&copy, model);
    else
        pick_needle(&copy, model);
}

static bool matches_at(const MatchSubject *subject, size_t start, Bytes text, uint8_t ignored) {
    for (size_t i = 0; i < text.size; i++)
        if (start + i >= subject->size || (subject->bytes[start + i] ^ text.data[i]) & ~ignored)
            return false;
    return true;
}

/* Changes a byte of the subject, or of every place at which a search would find the model. */
static void break_match(OperandCopy copy, unsigned side, CompareModel model) {
    const MatchSubject *subject = copy.subject;
    uint8_t predicate = copy.predicate;
    uint8_t ignored = predicate & MIRAGE_FOLD_CASE ? CASE_BIT : 0;
    bool searched = predicate & MIRAGE_SEARCH;
    for (size_t i = 0; i < subject->labelled; i++) {
        uint8_t other = subject->bytes[i] ^ (subject->bytes[i] == 1 ? 2 : 1);
        while (searched && side == 1 && other && memchr(model.text.data, other, model.text.size))
            other++;
        if (searched && side == 0 && !matches_at(subject, i, model.text, ignored))
            continue;
        if (set_byte(&copy, i, other) && !(searched && side == 0))
            break;
    }
    problem_offer(copy.problem, copy.flaws, NULL);
    trial_undo(copy.problem->trial, 0);
}

/* Case is often folded by a branch or a call, which the log cannot invert for other letters. */
static bool looks_folded(const OperandCopy *copy) {
    bool computed = false;
    for (size_t i = 0; i < copy->subject->size; i++) {
        const Term *term = term_at(copy, i);
        if (!term->support)
            continue;
        if (term->first != term->last ||
            (copy->problem->log->input.data[term->first] ^ term->logged) & ~CASE_BIT)
            return false;
        computed |= term->op != MIRAGE_OP_INPUT;
    }
    return computed;
}

/* The input byte for which the path that was taken at `index` gives `value`, or -1. */
static int source_along(const OperandCopy *copy, size_t index, uint8_t value) {
    Trial *trial = copy->problem->trial;
    bool taken = set_byte(copy, index, value) && problem_broken(copy->problem, NULL) == 0;
    int source = taken ? trial->bytes.data[term_at(copy, index)->first] : -1;
    trial_undo(trial, 0);
    return source;
}

/* A decoder with branches took only one path for each byte, but the others show its other paths. */
static void borrow_paths(OperandCopy copy, CompareModel model) {
    const MatchSubject *subject = copy.subject;
    size_t size = MIN(subject->size, model.text.size);
    uint8_t sources[MIRAGE_MAX_OPERAND];
    for (size_t i = 0; i < size; i++)
        if (term_at(&copy, i)->first != term_at(&copy, i)->last)
            return;
    for (size_t i = 0; i < size; i++) {
        int source = -1;
        for (size_t n = 0; n < size && source < 0 && copy.problem->trial->fuel > 0; n++)
            source = source_along(&copy, (i + n) % size, model.text.data[i]);
        sources[i] = source < 0 ? model.text.data[i] : (uint8_t)source;
    }
    memcpy(sources + size, model.text.data + size, model.text.size - size);
    copy.problem->trial->fuel += (int64_t)(BYTE_FUEL * size);
    copy.literal = copy.problem->trial->formula.other_paths = true;
    copy_model(&copy, (CompareModel){{sources, model.text.size}, model.ends});
}

static bool is_encoded(const OperandCopy *copy) {
    for (size_t i = 0; i < copy->subject->size; i++)
        if (!term_at(copy, i)->plain)
            return true;
    return false;
}

static void solve_side(OperandCopy copy, unsigned side, MemoryOperand operand, Bytes other) {
    Problem *problem = copy.problem;
    size_t limit = copy.predicate & MIRAGE_SEARCH ? MIRAGE_MAX_OPERAND : other.size;
    CompareModel model = model_of(copy.predicate, other);
    MatchSubject subject;
    copy.subject = &subject;
    problem_reset(problem);
    if (!other.size || !read_subject(&copy, operand, limit, &subject))
        return;
    if (problem->goal->kind == MIRAGE_SITE_MEMORY && problem->goal->outcome == 0) {
        break_match(copy, side, model);
        return;
    }
    make_match(copy, side, model);
    if (looks_folded(&copy)) {
        OperandCopy literal = copy;
        literal.literal = problem->trial->formula.other_paths = true;
        make_match(literal, side, model);
    }
    if (problem_has_clean(problem) || !is_encoded(&copy))
        return;
    if (!(copy.predicate & MIRAGE_SEARCH))
        borrow_paths(copy, model);
    for (Guess guess = GUESS_HEX_DIGITS; guess < GUESS_COUNT && !problem_has_clean(problem);
         guess++) {
        problem_reset(problem);
        read_subject(&copy, operand, limit, &subject);
        if (guess_apply(problem->trial, guess, problem->trial->formula.count))
            make_match(copy, side, model);
    }
}

static size_t text_size(Bytes bytes) {
    size_t size = 0;
    while (size < bytes.size && bytes.data[size] >= ' ' && bytes.data[size] <= '~')
        size++;
    return size;
}

/* The compiler turns strcmp with a constant into a compare of so many bytes, the NUL included.
 * If that is what these look like, cuts the operand off after its own NUL. */
static bool was_strcmp(MemoryOperand *operand, Bytes other) {
    size_t size = text_size(operand->bytes);
    if (other.size <= MIN_KEYWORD || other.data[other.size - 1] ||
        text_size(other) != other.size - 1 ||
        (size < operand->bytes.size && operand->bytes.data[size]) || size == 0 ||
        !operand->labels[0])
        return false;
    operand->bytes.size = MIN(size + 1, operand->bytes.size);
    return true;
}

void match_solve(Problem *problem) {
    const Goal *goal = problem->goal;
    problem->wanted = (Condition){0};
    for (unsigned side = 0; side < 2; side++) {
        MemoryOperand operand = log_operand(problem->log, goal->compare, side);
        Bytes other = log_operand(problem->log, goal->compare, !side).bytes;
        OperandCopy copy = {.problem = problem, .predicate = goal->predicate};
        if (!copy.predicate && goal->outcome && was_strcmp(&operand, other))
            copy.predicate = MIRAGE_STRINGS;
        solve_side(copy, side, operand, other);
    }
}

/* Equal bytes look the same in any order, so the field is tried with different ones. */
static bool is_little_endian(Trial *trial, TermId id, size_t size) {
    uint64_t sample = 0x0807060504030201U & bits_mask(8 * (unsigned)size);
    bool is = invert_term(trial, id, (Demand){sample, UINT64_MAX}, (Choices){0}) &&
              memcmp(&sample, trial->bytes.data + trial_term(trial, id)->first, size) == 0;
    trial_undo(trial, 0);
    return is;
}

bool match_word(Problem *problem) {
    const Condition *wanted = &problem->wanted;
    const Term *field = trial_term(problem->trial, wanted->sides[0]);
    const Term *word = trial_term(problem->trial, wanted->sides[1]);
    uint8_t bytes[2][sizeof(uint64_t)];
    memcpy(bytes[0], &field->logged, sizeof bytes[0]);
    memcpy(bytes[1], &word->logged, sizeof bytes[1]);
    size_t size = wanted->bits / 8U, read = (size_t)field->last - field->first + 1;
    if (!condition_is_equality(wanted) || wanted->order == ORDER_REAL || word->support ||
        !field->plain || field->first > field->last || read > size || size <= MIN_KEYWORD ||
        memcmp(bytes[0], problem->log->input.data + field->first, read) != 0)
        return false;
    MirageLabel labels[sizeof(uint64_t)] = {0};
    for (uint32_t i = 0; i < read; i++)
        labels[i] = field->first + 1 + i;
    MemoryOperand operand = {{bytes[0], size}, labels};
    Bytes other = {bytes[1], size};
    OperandCopy copy = {.problem = problem,
                        .predicate = was_strcmp(&operand, other) ? MIRAGE_STRINGS : 0};
    if ((!copy.predicate && (read == size || text_size(other) < size)) ||
        !is_little_endian(problem->trial, wanted->sides[0], read))
        return false;
    problem->wanted = (Condition){0};
    solve_side(copy, 0, operand, other);
    return true;
}
