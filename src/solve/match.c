#include "solve/match.h"

#include "solve/guess.h"
#include "solve/invert.h"
#include "solve/numeral.h"

#define BYTE_NODES 48U
/* Each byte has its own inversion, and a long keyword is worth them all. */
#define BYTE_FUEL 1200
/* The most input bytes that are taken to encode one of an operand. */
#define MAX_STRIDE 4U
#define CASE_BIT ('a' - 'A')

/* The operand that is to be changed. */
typedef struct Subject {
    const uint8_t *bytes;
    const MirageLabel *labels;
    TermId terms[MIRAGE_MAX_OPERAND];
    size_t size;     /* up to its NUL, or to the end of what came from the input */
    size_t labelled; /* as `size`, but with the NUL if that is the input's own */
    bool ended;      /* the log shows its end */
} Subject;

/* What it should become. */
typedef struct Model {
    Bytes text;
    bool ends; /* and then a NUL */
} Model;

/* One way to copy the model. */
typedef struct Copy {
    Problem *problem;
    const Subject *subject;
    bool literal; /* write the bytes as they are, whatever the log says was done to them */
    Flaws flaws;
} Copy;

static Model model_of(const Goal *goal, MemoryOperand operand) {
    Model model = {operand.bytes, false};
    model.ends = goal->predicate & MIRAGE_STRINGS && model.text.size > 0 &&
                 model.text.data[model.text.size - 1] == 0;
    model.text.size -= model.ends;
    return model;
}

static const Term *term_at(const Copy *copy, size_t index) {
    return trial_term(copy->problem->trial, copy->subject->terms[index]);
}

/* Only the first `limit` bytes and the last get terms of their own: no others are looked at. */
static bool read_subject(Problem *problem, MemoryOperand operand, size_t limit, Subject *subject) {
    Formula *formula = &problem->trial->formula;
    Model model = model_of(problem->goal, operand);
    size_t size = operand.bytes.size;
    while (size > 0 && !operand.labels[size - 1])
        size--;
    subject->bytes = operand.bytes.data;
    subject->labels = operand.labels;
    subject->labelled = size;
    subject->size = MIN(size, model.text.size);
    subject->ended = model.ends || size < MIRAGE_MAX_OPERAND;
    for (size_t i = 0; i < size; i++)
        subject->terms[i] =
            i < limit || i + 2 >= size
                ? formula_add(formula, operand.labels[i], operand.bytes.data[i], BYTE_NODES)
                : 0;
    trial_adopt(problem->trial);
    problem->trial->fuel += (int64_t)(BYTE_FUEL * MIN(size, limit));
    return size > 0;
}

static bool set_byte(const Copy *copy, size_t index, uint8_t value) {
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
    bool folds = copy->problem->goal->predicate & MIRAGE_FOLD_CASE;
    return folds && numeral_digit(value) >= 10 && numeral_digit(value) < 36 &&
           invert_term(trial, id, (Demand){value ^ CASE_BIT, 0xff}, (Choices){0});
}

/* Returns the number of bytes that it could not set. */
static unsigned set_bytes(const Copy *copy, size_t start, Bytes bytes) {
    unsigned failures = 0;
    for (size_t i = 0; i < bytes.size; i++)
        failures += !set_byte(copy, start + i, bytes.data[i]);
    if (failures || copy->literal)
        return failures;
    uint8_t ignored = copy->problem->goal->predicate & MIRAGE_FOLD_CASE ? CASE_BIT : 0;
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
static void encode(const Copy *copy, size_t index, uint8_t value, Encoding *encoding) {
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

static void offer(Copy *copy, size_t offset, size_t removed, Bytes bytes) {
    Tail tail = {offset, MIN(removed, copy->problem->log->input.size - offset), bytes};
    problem_offer(copy->problem, copy->flaws, &tail);
    copy->flaws.order++;
}

/* The offset after the input behind the subject's first `count` bytes, or SIZE_MAX. */
static size_t end_of(const Copy *copy, size_t count) {
    const Term *term = term_at(copy, count ? count - 1 : 0);
    if (term->first > term->last)
        return SIZE_MAX;
    return count ? (size_t)term->last + 1 : term->first;
}

/* A word that is too long for the log is taken to go on to the next byte that is no part of one. */
static size_t end_of_word(const Copy *copy) {
    const Buffer *input = &copy->problem->log->input;
    size_t end = end_of(copy, copy->subject->size), limit = MIN(end + PATCH_MAX_BYTES, input->size);
    while (!copy->subject->ended && end < limit && numeral_digit(input->data[end]) < 36)
        end++;
    return end;
}

/* The subject ends at the input's own NUL, or at a delimiter for which the parser put one. */
static void offer_endings(Copy *copy, size_t offset, Encoding *rest, size_t body, bool ends) {
    const Buffer *input = &copy->problem->log->input;
    size_t end = end_of_word(copy);
    bool own_nul = copy->subject->labelled > copy->subject->size;
    if (ends && own_nul)
        offer(copy, offset, rest->size, (Bytes){rest->bytes, rest->size});
    if (!ends)
        offer(copy, offset, body, (Bytes){rest->bytes, body});
    if (end >= offset && end != SIZE_MAX)
        offer(copy, offset, end - offset, (Bytes){rest->bytes, body});
    if (!ends || own_nul)
        return;
    offer(copy, offset, rest->size, (Bytes){rest->bytes, rest->size});
    if (end < input->size) {
        rest->bytes[body] = input->data[end];
        offer(copy, offset, body + 1, (Bytes){rest->bytes, body + 1});
    }
    if (body > 0)
        offer(copy, offset, body, (Bytes){rest->bytes, body});
}

static void copy_model(Copy *copy, Model model) {
    const Subject *subject = copy->subject;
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
static void plant_needle(Copy *copy, Model needle) {
    const Subject *subject = copy->subject;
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
static void pick_needle(Copy *copy, Model haystack) {
    size_t size = MAX(copy->subject->size, 1);
    if (haystack.text.size <= size) {
        copy_model(copy, haystack);
        return;
    }
    size_t spare = haystack.text.size - size, starts[] = {0, spare / 2, spare};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        Copy part = *copy;
        part.flaws.order += (unsigned)i;
        copy_model(&part, (Model){{haystack.text.data + starts[i], size}, false});
    }
}

static void make_match(Copy copy, unsigned side, Model model) {
    if (!(copy.problem->goal->predicate & MIRAGE_SEARCH))
        copy_model(&copy, model);
    else if (side == 0)
        plant_needle(&copy, model);
    else
        pick_needle(&copy, model);
}

static bool matches_at(const Subject *subject, size_t start, Bytes text, uint8_t ignored) {
    for (size_t i = 0; i < text.size; i++)
        if (start + i >= subject->size || (subject->bytes[start + i] ^ text.data[i]) & ~ignored)
            return false;
    return true;
}

/* Changes a byte of the subject, or of every place at which a search would find the model. */
static void break_match(Copy copy, unsigned side, Model model) {
    const Subject *subject = copy.subject;
    uint8_t predicate = copy.problem->goal->predicate;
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
static bool looks_folded(const Copy *copy) {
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
static int source_along(const Copy *copy, size_t index, uint8_t value) {
    Trial *trial = copy->problem->trial;
    bool taken = set_byte(copy, index, value) && problem_broken(copy->problem, NULL) == 0;
    int source = taken ? trial->bytes.data[term_at(copy, index)->first] : -1;
    trial_undo(trial, 0);
    return source;
}

/* A decoder with branches took only one path for each byte, but the others show its other paths. */
static void borrow_paths(Copy copy, Model model) {
    const Subject *subject = copy.subject;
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
    copy_model(&copy, (Model){{sources, model.text.size}, model.ends});
}

static bool is_encoded(const Copy *copy) {
    for (size_t i = 0; i < copy->subject->size; i++)
        if (!term_at(copy, i)->plain)
            return true;
    return false;
}

static void solve_side(Problem *problem, unsigned side) {
    const Goal *goal = problem->goal;
    MemoryOperand operand = log_operand(problem->log, goal->compare, side);
    MemoryOperand other = log_operand(problem->log, goal->compare, !side);
    size_t limit = goal->predicate & MIRAGE_SEARCH ? MIRAGE_MAX_OPERAND : other.bytes.size;
    Subject subject;
    Copy copy = {.problem = problem, .subject = &subject};
    Model model = model_of(goal, other);
    if (!other.bytes.size || !read_subject(problem, operand, limit, &subject))
        return;
    if (goal->outcome == 0) {
        break_match(copy, side, model);
        problem_reset(problem);
        return;
    }
    make_match(copy, side, model);
    if (looks_folded(&copy)) {
        problem->trial->formula.other_paths = true;
        make_match((Copy){problem, &subject, .literal = true}, side, model);
    }
    bool encoded = is_encoded(&copy);
    if (encoded && !problem_has_clean(problem) && !(goal->predicate & MIRAGE_SEARCH))
        borrow_paths(copy, model);
    for (Guess guess = GUESS_HEX_DIGITS;
         encoded && guess < GUESS_COUNT && !problem_has_clean(problem); guess++) {
        problem_reset(problem);
        read_subject(problem, operand, limit, &subject);
        if (guess_apply(problem->trial, guess, problem->trial->formula.count))
            make_match(copy, side, model);
    }
    problem_reset(problem);
}

void match_solve(Problem *problem) {
    problem->wanted = (Condition){0};
    solve_side(problem, 0);
    solve_side(problem, 1);
}
