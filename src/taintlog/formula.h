/* The expressions behind a few labels of a log, as checked terms with their operands first. */
#ifndef MIRAGE_TAINTLOG_FORMULA_H
#define MIRAGE_TAINTLOG_FORMULA_H

#include "taintlog/log.h"
#include "taintlog/term.h"

#define FORMULA_MAX_TERMS 2048U
#define FORMULA_SLOTS 8192U /* twice the most keys: a label and a shape for each term */

typedef struct FormulaSlot {
    uint64_t key;
    uint32_t generation;
    TermId term;
} FormulaSlot;

/* Starts as zeros. Equal expressions share a term, whatever their labels. */
typedef struct Formula {
    const TaintLog *log;
    uint32_t count;
    uint32_t room; /* nodes that may still be expanded for the label being added */
    uint32_t generation, keys;
    Term terms[FORMULA_MAX_TERMS];
    FormulaSlot slots[FORMULA_SLOTS];
    bool other_paths; /* bytes are being set for paths that their decoder did not take */
    uint8_t digits[MIRAGE_TABLE_ENTRIES + sizeof(uint64_t)]; /* the table of guessed terms */
} Formula;

void formula_begin(Formula *formula, const TaintLog *log);

/* Whether a label can be added with at least some of its expression. */
bool formula_has_room(const Formula *formula);

/* The term of a value that was logged with this label. About `limit` of its nodes become terms,
 * and those below them become ranges. So does whatever is damaged or disagrees with its value. */
TermId formula_add(Formula *formula, MirageLabel label, uint64_t value, uint32_t limit);

TermId formula_constant(Formula *formula, uint64_t value);

TermId formula_xor(Formula *formula, TermId left, TermId right, unsigned bits);

/* An unknown function of these bytes. */
TermId formula_range(Formula *formula, uint32_t first, uint32_t last, uint64_t value);

#endif
