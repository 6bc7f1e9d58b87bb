/* Fields that hold the length of a part of the input, or its offset, and edits that keep them
 * true. */
#ifndef MIRAGE_STRUCTURE_LENGTH_FIELDS_H
#define MIRAGE_STRUCTURE_LENGTH_FIELDS_H

#include "mutate/mutators.h"
#include "solve/problem/goal.h"
#include "taintlog/compares.h"

#define MAX_LENGTH_FIELDS 32U

/* The field's value is the distance from `start` to the record's end. An offset has start 0. */
typedef struct LengthField {
    uint32_t field, start;
    uint8_t width;
    bool big_endian;
} LengthField;

typedef struct LengthFields {
    LengthField items[MAX_LENGTH_FIELDS];
    uint32_t count;
} LengthFields;

/* The fields that the run computed with and whose value is no more than the input's size, outer
 * ones first. Their starts are not known yet. */
void length_fields_candidates(const TaintLog *log, LengthFields *candidates, Rng *rng);

/* The fields that the run found equal to the input's length, give or take a constant. */
void length_fields_of_whole(TaintLog *log, const Program *program, LengthFields *totals);

/* Makes those fields of `original` true in a resized copy that still has them in place.  */
void length_fields_follow(const LengthFields *totals, Bytes original, Buffer *copy);

#define MAX_RECORD_STARTS 6U

/* Writes the starts that a field may have, the most common first, and returns their number. */
size_t length_field_starts(const LengthField *length, const LengthFields *known, Bytes input,
                           uint32_t *starts);

uint64_t length_field_value(const LengthField *length, const uint8_t *input);

/* A field, and the value that it should have. */
typedef struct FieldStretch {
    LengthField length;
    uint64_t value;
} FieldStretch;

#define MAX_STRETCH 4096U
#define MAX_STRETCHES 12U

/* If the field that a goal compares is a length, its record must grow or shrink with it. Writes the
 * ways in which that may be so, the likeliest first, and returns their number. */
size_t length_fields_stretches(const TaintLog *log, const Goal *goal, FieldStretch *stretches);

/* A copy of `input` with bytes added to or taken from the record's end. Returns false if the record
 * does not lie in the input. */
bool length_field_stretch(const FieldStretch *stretch, Bytes input, Buffer *result);

/* Inserts `size` zero bytes at `offset`, or removes the bytes there. Records that hold the
 * place change their fields, and those after it move. A record that ends at `offset` grows only if
 * `into_ending` is set. Both return false, having changed nothing, if the result would not fit. */
bool length_fields_insert(LengthFields *fields, Mutant *mutant, size_t offset, size_t size,
                          bool into_ending);
bool length_fields_remove(LengthFields *fields, Mutant *mutant, size_t offset, size_t size);

/* Grows, shrinks, copies or drops one field's record. */
void length_fields_mutate(LengthFields *fields, Mutant *mutant, Bytes partner, Rng *rng);

#endif
