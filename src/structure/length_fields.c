#include "structure/length_fields.h"

#include "base/number.h"

#include <string.h>

/* How far before a length field its record may begin, for a tag. */
#define MAX_TAG 4U

uint64_t length_field_value(const LengthField *length, const uint8_t *input) {
    return number_read(input + length->field, length->width, length->big_endian);
}

static uint64_t record_end(const LengthField *length, const uint8_t *input) {
    return length->start + length_field_value(length, input);
}

/* A wider field takes the place of its own bytes. `seen` counts the fields, to draw fairly. */
static void consider(LengthFields *candidates, const TaintLog *log, MirageLabel label, size_t *seen,
                     Rng *rng) {
    Span span;
    bool big_endian = false;
    if (!compare_label_span(log, label, &span))
        return;
    uint64_t value = label < MIRAGE_FIRST_NODE ? log->input.data[span.first]
                                               : log->nodes.items[label - MIRAGE_FIRST_NODE].value;
    if (!value || value > log->input.size ||
        !compare_span_holds(buffer_bytes(&log->input), span, value, &big_endian))
        return;
    LengthField length = {span.first, 0, (uint8_t)(span.last - span.first + 1), big_endian};
    for (uint32_t i = 0; i < candidates->count; i++) {
        LengthField *other = &candidates->items[i];
        if (other->field <= span.last && span.first < other->field + other->width) {
            if (length.width > other->width)
                *other = length;
            return;
        }
    }
    size_t slot =
        candidates->count < MAX_LENGTH_FIELDS ? candidates->count++ : rng_below(rng, *seen + 1);
    if (slot < MAX_LENGTH_FIELDS)
        candidates->items[slot] = length;
    ++*seen;
}

void length_fields_candidates(const TaintLog *log, LengthFields *candidates, Rng *rng) {
    candidates->count = 0;
    size_t seen = 0;
    for (size_t i = 0; i < log->nodes.count; i++) {
        const MirageNode *node = &log->nodes.items[i];
        if (node->op == MIRAGE_OP_ADD || node->op == MIRAGE_OP_SUB) {
            consider(candidates, log, node->left, &seen, rng);
            consider(candidates, log, node->right, &seen, rng);
        }
    }
    /* A memory site's `label` is a size. Taken for a label, it just adds a candidate that fails. */
    for (size_t i = 0; i < log->compares.count; i++)
        for (unsigned side = 0; side < 2; side++)
            consider(candidates, log, log->compares.items[i].label[side], &seen, rng);

    for (uint32_t i = 1; i < candidates->count; i++) {
        LengthField length = candidates->items[i];
        uint32_t at = i;
        for (; at && length_field_value(&candidates->items[at - 1], log->input.data) <
                         length_field_value(&length, log->input.data);
             at--)
            candidates->items[at] = candidates->items[at - 1];
        candidates->items[at] = length;
    }
}

void length_fields_of_whole(TaintLog *log, const Program *program, LengthFields *totals) {
    totals->count = 0;
    for (size_t i = 0; i < log->compares.count && totals->count < MAX_LENGTH_FIELDS; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        const Site *site = &program->sites.items[compare->site];
        if (site->kind != MIRAGE_SITE_INTEGER || compare->occurrence || !site_is_equality(site) ||
            compare->outcome != site_equal_outcome(site))
            continue;
        Origins origins;
        origins_find(log, compare, site->kind, SIDE_BOTH, &origins);
        if (!origins.length || origins.text || !origins.count || origins.count > sizeof(uint64_t) ||
            origins.last - origins.first + 1 != origins.count)
            continue;
        LengthField length = {origins.first, 0, (uint8_t)origins.count, false};
        length.big_endian = length_field_value(&length, log->input.data) > log->input.size;
        totals->items[totals->count++] = length;
    }
}

static void set_value(const LengthField *length, uint8_t *input, uint64_t value) {
    number_write(input + length->field, length->width, length->big_endian, value);
}

void length_fields_follow(const LengthFields *totals, Bytes original, Buffer *copy) {
    for (uint32_t i = 0; i < totals->count && copy->size != original.size; i++) {
        const LengthField *length = &totals->items[i];
        uint64_t value = length_field_value(length, original.data);
        if (length->field + length->width <= copy->size &&
            length_field_value(length, copy->data) == value) {
            set_value(length, copy->data, value + copy->size - original.size);
        }
    }
}

size_t length_field_starts(const LengthField *length, const LengthFields *known, Bytes input,
                           uint32_t *starts) {
    uint64_t value = length_field_value(length, input.data);
    uint32_t after = length->field + length->width;
    /* After the field, at it, at the input's start, after a tag, so as to end with the input, and
     * at the start of the last record that is known. */
    uint64_t guesses[MAX_RECORD_STARTS] = {after,
                                           length->field,
                                           0,
                                           after + MAX_TAG,
                                           input.size - value,
                                           known->count ? known->items[known->count - 1].start : 0};
    size_t count = 0;
    for (size_t i = 0; i < MAX_RECORD_STARTS; i++) {
        bool usable = value <= input.size && guesses[i] + value <= input.size &&
                      (guesses[i] + value >= after || guesses[i] + value <= length->field);
        for (size_t earlier = 0; earlier < i; earlier++)
            usable &= guesses[earlier] != guesses[i];
        if (usable)
            starts[count++] = (uint32_t)guesses[i];
    }
    return count;
}

size_t length_fields_stretches(const TaintLog *log, const Goal *goal, FieldStretch *stretches) {
    unsigned side = !goal->compare->label[0];
    uint64_t old = goal->compare->value[side];
    bool choice = goal->kind == MIRAGE_SITE_SWITCH;
    Span span;
    bool big_endian = false;
    if ((choice ? !goal->outcome : goal->kind != MIRAGE_SITE_INTEGER) || old > log->input.size ||
        !compare_label_span(log, goal->compare->label[side], &span) ||
        !compare_span_holds(buffer_bytes(&log->input), span, old, &big_endian))
        return 0;
    uint64_t wanted = choice ? goal->cases[goal->outcome - 1] : goal->compare->value[!side];
    bool equality = !(goal->predicate & MIRAGE_LESS) == !(goal->predicate & MIRAGE_GREATER);
    const uint64_t values[] = {wanted, wanted + 1, wanted - 1};
    uint8_t width = (uint8_t)(span.last - span.first + 1);
    size_t count = 0;
    /* Zero reads the same in both orders. */
    for (size_t i = 0; i < (equality ? 1 : COUNT_OF(values)); i++)
        for (uint32_t gap = 0; gap <= MAX_TAG && values[i] <= MAX_STRETCH && values[i] != old;
             gap += MAX_TAG)
            for (unsigned order = 0; order < 1U + (!old && width > 1); order++)
                stretches[count++] = (FieldStretch){
                    {span.first, span.last + 1 + gap, width, big_endian || order}, values[i]};
    return count;
}

bool length_field_stretch(const FieldStretch *stretch, Bytes input, Buffer *result) {
    const LengthField *length = &stretch->length;
    uint64_t value = stretch->value;
    uint64_t end = record_end(length, input.data);
    if (end > input.size || length->start < length->field + length->width)
        return false;
    buffer_assign(result, (Bytes){input.data, MIN(end, length->start + value)});
    buffer_resize(result, length->start + value);
    buffer_append(result, (Bytes){input.data + end, input.size - end});
    set_value(length, result->data, value);
    return true;
}

bool length_fields_insert(LengthFields *fields, Mutant *mutant, size_t offset, size_t size,
                          bool into_ending) {
    if (offset > mutant->size || size > mutant->capacity - mutant->size)
        return false;
    for (uint32_t i = 0; i < fields->count; i++) {
        LengthField *length = &fields->items[i];
        uint64_t end = record_end(length, mutant->data);
        /* What an offset points to moves on whenever something is put before it. */
        bool grows = length->start <= offset &&
                     (offset < end || (offset == end && (into_ending || length->start == 0)));
        if (grows)
            set_value(length, mutant->data, length_field_value(length, mutant->data) + size);
        length->start +=
            !grows && length->start && length->start >= offset && end > offset ? size : 0;
        length->field += length->field >= offset ? size : 0;
    }
    memmove(mutant->data + offset + size, mutant->data + offset, mutant->size - offset);
    memset(mutant->data + offset, 0, size);
    mutant->size += size;
    return true;
}

/* Where a place ends up when `size` bytes at `offset` go. */
static uint64_t after_removal(uint64_t place, size_t offset, size_t size) {
    return place <= offset ? place : place - MIN(place - offset, size);
}

bool length_fields_remove(LengthFields *fields, Mutant *mutant, size_t offset, size_t size) {
    if (offset > mutant->size || size > mutant->size - offset)
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < fields->count; i++) {
        LengthField length = fields->items[i];
        if (length.field < offset + size && offset < length.field + length.width)
            continue;
        uint64_t end = after_removal(record_end(&length, mutant->data), offset, size);
        length.start = (uint32_t)after_removal(length.start, offset, size);
        set_value(&length, mutant->data, end - length.start);
        length.field = (uint32_t)after_removal(length.field, offset, size);
        fields->items[kept++] = length;
    }
    fields->count = kept;
    mutant->size -= size;
    memmove(mutant->data + offset, mutant->data + offset + size, mutant->size - offset);
    return true;
}

/* The bytes from a record's tag to its trailer. Neither is known, but their sum is the gap to the
 * next field where records follow one another. */
static Span record_of(const LengthFields *fields, const LengthField *length, const Mutant *mutant,
                      Rng *rng) {
    uint64_t end = record_end(length, mutant->data);
    uint64_t gap = rng_below(rng, MAX_TAG + 1);
    for (uint32_t i = 0; i < fields->count; i++)
        if (fields->items[i].field >= end && fields->items[i].field - end <= MAX_TAG + MAX_TAG)
            gap = fields->items[i].field - end;
    uint64_t tag = rng_one_in(rng, 2) ? MIN(gap, length->field) : 0;
    return (Span){(uint32_t)(length->field - tag),
                  (uint32_t)MIN(end + gap - tag, mutant->size) - 1};
}

static void copy_record(LengthFields *fields, Mutant *mutant, Span record, Rng *rng) {
    size_t size = record.last - record.first + 1;
    const LengthField *other = &fields->items[rng_below(rng, fields->count)];
    Span beside = record_of(fields, other, mutant, rng);
    size_t to = rng_one_in(rng, 2) || beside.first > beside.last ? record.first : beside.first;
    if ((to > record.first && to <= record.last) ||
        !length_fields_insert(fields, mutant, to, size, false))
        return;
    memmove(mutant->data + to, mutant->data + record.first + (to <= record.first ? size : 0), size);
    mutant->cursor = to;
}

void length_fields_mutate(LengthFields *fields, Mutant *mutant, Bytes partner, Rng *rng) {
    if (!fields->count)
        return;
    LengthField length = fields->items[rng_below(rng, fields->count)];
    uint64_t end = record_end(&length, mutant->data);
    uint64_t start =
        length.start && length.start <= length.field ? length.field + length.width : length.start;
    if (end > mutant->size || start > end)
        return;
    size_t offset = rng_one_in(rng, 3) ? end : start + rng_below(rng, end - start + 1);
    Span record = record_of(fields, &length, mutant, rng);
    uint64_t way = rng_below(rng, length.start && record.first <= record.last ? 6 : 4);
    mutant->cursor = offset;
    if (way < 3 && mutant->capacity > mutant->size) {
        size_t size = mutant_draw_length(rng, mutant->capacity - mutant->size);
        length_fields_insert(fields, mutant, offset, size, true);
        if (way && size <= partner.size)
            memcpy(mutant->data + offset, partner.data + rng_below(rng, partner.size - size + 1),
                   size);
    } else if (way == 3 && end > start) {
        size_t size = mutant_draw_length(rng, end - start);
        length_fields_remove(fields, mutant, MIN(offset, end - size), size);
    } else if (way == 4) {
        copy_record(fields, mutant, record, rng);
    } else if (way == 5) {
        length_fields_remove(fields, mutant, record.first, record.last - record.first + 1);
    }
}
