#include "solve/expr/trial.h"

/* Terms that can be passed over in the time that one is evaluated. */
#define SKIPS_PER_FUEL 4U

static uint64_t load_word(const Buffer *buffer, size_t offset) {
    uint64_t word;
    memcpy(&word, buffer->data + offset, sizeof word);
    return word;
}

static void store_word(Buffer *buffer, size_t offset, uint64_t word) {
    memcpy(buffer->data + offset, &word, sizeof word);
}

void trial_begin(Trial *trial, const TaintLog *log) {
    if (!trial->loaded) {
        buffer_assign(&trial->bytes, buffer_bytes(&log->input));
        buffer_resize(&trial->bytes, log->input.size + sizeof(uint64_t));
        buffer_resize(&trial->pins, 0);
        buffer_resize(&trial->pins, trial->bytes.size);
        trial->loaded = true;
    }
    formula_begin(&trial->formula, log);
    trial->adopted = trial->fresh = 0;
    trial->stale = trial->touched = 0;
    trial->depth = 0;
}

void trial_free(Trial *trial) {
    buffer_free(&trial->bytes);
    buffer_free(&trial->pins);
}

void trial_adopt(Trial *trial) {
    for (; trial->adopted < trial->formula.count; trial->adopted++) {
        trial->values[trial->adopted] = trial->formula.terms[trial->adopted].logged;
        trial->unknown[trial->adopted] = false;
        trial->held[trial->adopted] = (Demand){0};
    }
    trial->stale |= trial->touched;
}

static bool is_number(const Term *term) {
    return term->op == MIRAGE_OP_NUMBER || term->op == TERM_LENGTH;
}

/* Whether anything but the term itself has rewritten its bytes. */
static bool is_disturbed(Trial *trial, TermId id) {
    const Term *term = trial_term(trial, id);
    const uint8_t *original = trial->formula.log->input.data;
    trial->fuel -= (int64_t)(trial->depth / SKIPS_PER_FUEL);
    for (size_t i = 0; i < trial->depth; i++) {
        TermId other_id = trial->trail[i].term;
        const Term *other = trial_term(trial, other_id);
        uint32_t first = MAX(term->first, other->first), last = MIN(term->last, other->last);
        if (first > last || other_id == id)
            continue;
        if (other->op == MIRAGE_OP_NUMBER && trial->values[other_id] != other->logged)
            return true;
        if (other->op == MIRAGE_OP_INPUT &&
            memcmp(trial->bytes.data + first, original + first, last - first + 1) != 0)
            return true;
    }
    return false;
}

static void evaluate(Trial *trial, TermId id) {
    const Term *term = trial_term(trial, id);
    if (term->op == MIRAGE_OP_INPUT) {
        trial->values[id] = load_word(&trial->bytes, term->first) & term->possible;
        return;
    }
    if (term_is_leaf(term)) {
        trial->unknown[id] = is_disturbed(trial, id);
        return;
    }
    uint64_t left = trial->values[term->left], right = trial->values[term->right];
    bool defined = !trial->unknown[term->left] && !trial->unknown[term->right];
    if (term->op == MIRAGE_OP_OPAQUE)
        defined &= left == trial_term(trial, term->left)->logged &&
                   right == trial_term(trial, term->right)->logged;
    else
        trial->values[id] = term_apply(term, left, right, &defined);
    trial->unknown[id] = !defined;
}

void trial_refresh(Trial *trial, TermId id) {
    int64_t work = (id - trial->fresh) / SKIPS_PER_FUEL;
    for (uint32_t i = trial->fresh; i <= id; i++) {
        if (trial->formula.terms[i].support & trial->stale) {
            evaluate(trial, (TermId)i);
            work++;
        }
    }
    trial->fuel -= work;
    trial->fresh = id + 1U;
    if (trial->fresh == trial->adopted)
        trial->stale = 0;
}

static void note_change(Trial *trial, const Term *term) {
    trial->stale |= term->support;
    trial->touched |= term->support;
    trial->fresh = 0;
}

static bool set_bytes(Trial *trial, TermId id, Demand demand, bool force) {
    const Term *term = trial_term(trial, id);
    uint64_t word = load_word(&trial->bytes, term->first);
    uint64_t pins = load_word(&trial->pins, term->first);
    uint64_t flips = (word ^ demand.value) & demand.mask;
    if (flips & pins && !force)
        return false;
    trial->trail[trial->depth++] = (TrialChange){word, {0, pins}, id};
    store_word(&trial->bytes, term->first, word ^ flips);
    store_word(&trial->pins, term->first, pins | demand.mask);
    if (flips)
        note_change(trial, term);
    return true;
}

/* A number that the program cuts short needs no digits above the cut, and is signed if it is cut to
 * an int: the program may have checked its range. */
static uint64_t number_for(const Term *term, uint64_t current, Demand demand) {
    unsigned width = bits_width(demand.mask);
    bool cut = term->op == MIRAGE_OP_NUMBER && term->detail && demand.mask == bits_mask(width);
    if (cut && width == 32 && term->detail == 10 && !term->guessed)
        return (uint64_t)bits_signed(demand.value, width) & term->possible;
    return cut && width >= 8 ? demand.value : (current & ~demand.mask) | demand.value;
}

static bool set_number(Trial *trial, TermId id, Demand demand, bool force) {
    const Term *term = trial_term(trial, id);
    Demand held = force ? (Demand){0} : trial->held[id];
    if ((held.value ^ demand.value) & held.mask & demand.mask)
        return false;
    demand = (Demand){held.value | demand.value, held.mask | demand.mask};
    uint64_t value = trial->values[id];
    if ((value ^ demand.value) & demand.mask)
        value = number_for(term, value, demand);
    if (term->op == TERM_LENGTH && value > MAX(trial->max_length, term->logged))
        return false;
    trial_hold(trial, id, demand);
    trial->values[id] = value;
    note_change(trial, term);
    return true;
}

bool trial_set(Trial *trial, TermId leaf, Demand demand, bool force) {
    const Term *term = trial_term(trial, leaf);
    if (trial->depth == TRIAL_MAX_CHANGES)
        return false;
    demand.mask &= term->possible;
    demand.value &= demand.mask;
    if (term->op == MIRAGE_OP_INPUT)
        return set_bytes(trial, leaf, demand, force);
    return is_number(term) && set_number(trial, leaf, demand, force);
}

bool trial_hold(Trial *trial, TermId id, Demand demand) {
    if (trial->depth == TRIAL_MAX_CHANGES)
        return false;
    trial->trail[trial->depth++] = (TrialChange){trial->values[id], trial->held[id], id};
    trial->held[id] = demand;
    return true;
}

static void restore_hold(Trial *trial, const TrialChange *change) {
    const Term *term = trial_term(trial, change->term);
    if (term->op == MIRAGE_OP_INPUT)
        store_word(&trial->pins, term->first, change->held.mask);
    else
        trial->held[change->term] = change->held;
}

void trial_release(Trial *trial, size_t mark) {
    for (size_t i = trial->depth; i-- > mark;)
        restore_hold(trial, &trial->trail[i]);
    /* Undoing these changes later must not bring their holds back. */
    for (size_t i = mark; i < trial->depth; i++) {
        TrialChange *change = &trial->trail[i];
        const Term *term = trial_term(trial, change->term);
        change->held = term->op == MIRAGE_OP_INPUT
                           ? (Demand){0, load_word(&trial->pins, term->first)}
                           : trial->held[change->term];
    }
    trial->fuel -= (int64_t)(trial->depth - mark);
}

void trial_undo(Trial *trial, size_t mark) {
    while (trial->depth > mark) {
        const TrialChange *change = &trial->trail[--trial->depth];
        const Term *term = trial_term(trial, change->term);
        restore_hold(trial, change);
        if (term->op == MIRAGE_OP_INPUT && load_word(&trial->bytes, term->first) != change->value) {
            store_word(&trial->bytes, term->first, change->value);
            note_change(trial, term);
        } else if (is_number(term)) {
            trial->values[change->term] = change->value;
            note_change(trial, term);
        }
    }
}

static bool add_offset(Difference *difference, uint32_t offset) {
    size_t place = difference->offset_count;
    while (place > 0 && difference->offsets[place - 1] > offset)
        place--;
    if (place > 0 && difference->offsets[place - 1] == offset)
        return true;
    if (difference->offset_count == TRIAL_MAX_BYTES)
        return false;
    for (size_t i = difference->offset_count++; i > place; i--)
        difference->offsets[i] = difference->offsets[i - 1];
    difference->offsets[place] = offset;
    return true;
}

static bool add_number(Difference *difference, TermId id) {
    for (size_t i = 0; i < difference->number_count; i++)
        if (difference->numbers[i] == id)
            return true;
    if (difference->number_count == TRIAL_MAX_NUMBERS)
        return false;
    difference->numbers[difference->number_count++] = id;
    return true;
}

static bool add_change(const Trial *trial, TermId id, Difference *difference) {
    const Term *term = trial_term(trial, id);
    if (term->op == MIRAGE_OP_INPUT) {
        const uint8_t *original = trial->formula.log->input.data;
        for (uint32_t offset = term->first; offset <= term->last; offset++)
            if (trial->bytes.data[offset] != original[offset] && !add_offset(difference, offset))
                return false;
    } else if (is_number(term) && trial->values[id] != term->logged) {
        if (term->op == MIRAGE_OP_NUMBER)
            return add_number(difference, id);
        difference->length = id;
    }
    return true;
}

bool trial_difference(const Trial *trial, Difference *difference) {
    difference->offset_count = difference->number_count = 0;
    difference->length = 0;
    for (size_t i = 0; i < trial->depth; i++)
        if (!add_change(trial, trial->trail[i].term, difference))
            return false;
    return difference->offset_count || difference->number_count || difference->length;
}
