/* A changed copy of a log's input, and a formula's values for it. Every change can be undone. */
#ifndef MIRAGE_SOLVE_EXPR_TRIAL_H
#define MIRAGE_SOLVE_EXPR_TRIAL_H

#include "taintlog/formula.h"

#define TRIAL_MAX_CHANGES 2048U

/* Some bits of a value. */
typedef struct Demand {
    uint64_t value, mask;
} Demand;

/* What one step overwrote. */
typedef struct TrialChange {
    uint64_t value; /* eight input bytes, or the value of a number or of the length */
    Demand held;    /* for input bytes, the mask is their pins */
    TermId term;
} TrialChange;

/* Starts as zeros. A bit that was set on purpose is held: it cannot change until it is released. */
typedef struct Trial {
    Formula formula;
    int64_t fuel; /* the work that is left, in terms evaluated */
    size_t max_length;
    bool loaded;        /* `bytes` is the log's input: cleared when another log is loaded */
    Buffer bytes, pins; /* with room for a word at the last offset */
    uint32_t adopted;   /* terms that have a value */
    uint32_t fresh;     /* leading terms whose value is up to date */
    Support stale;      /* what has changed under the others */
    Support touched;    /* what has changed at any time */
    size_t depth;       /* of the trail: the mark to which `trial_undo` returns */
    uint64_t values[FORMULA_MAX_TERMS];
    bool unknown[FORMULA_MAX_TERMS];
    Demand held[FORMULA_MAX_TERMS];
    TrialChange trail[TRIAL_MAX_CHANGES];
} Trial;

/* Starts an empty formula on the unchanged input. Undo everything before the formula's next use. */
void trial_begin(Trial *trial, const TaintLog *log);
void trial_free(Trial *trial);

/* Call after adding terms to the formula, and before using them. */
void trial_adopt(Trial *trial);

/* Leaves one of so many `parts` of the fuel, and returns the rest for `trial_refuel`. */
static inline int64_t trial_ration(Trial *trial, int64_t parts) {
    int64_t reserve = trial->fuel - trial->fuel / parts;
    trial->fuel -= reserve;
    return reserve;
}

static inline void trial_refuel(Trial *trial, int64_t reserve) {
    trial->fuel = MAX(trial->fuel, 0) + reserve;
}

void trial_refresh(Trial *trial, TermId id);

static inline const Term *trial_term(const Trial *trial, TermId id) {
    return &trial->formula.terms[id];
}

static inline uint64_t trial_value(Trial *trial, TermId id) {
    if (id >= trial->fresh && trial_term(trial, id)->support & trial->stale)
        trial_refresh(trial, id);
    return trial->values[id];
}

/* False if the value cannot be trusted: it rests on an unknown function whose bytes changed. */
static inline bool trial_knows(Trial *trial, TermId id) {
    trial_value(trial, id);
    return !trial->unknown[id];
}

/* Sets and holds bits of input bytes, a number or the length. Fails if they are held otherwise,
 * unless `force` is given. */
bool trial_set(Trial *trial, TermId leaf, Demand demand, bool force);

/* Notes what is demanded of a term that is no leaf. */
bool trial_hold(Trial *trial, TermId id, Demand demand);

/* Keeps the values that were set since `mark`, but lets them change again. */
void trial_release(Trial *trial, size_t mark);
void trial_undo(Trial *trial, size_t mark);

#define TRIAL_MAX_BYTES 256U
#define TRIAL_MAX_NUMBERS 8U

/* How a trial differs from the log's input. */
typedef struct Difference {
    uint32_t offsets[TRIAL_MAX_BYTES]; /* rising */
    TermId numbers[TRIAL_MAX_NUMBERS];
    size_t offset_count, number_count;
    TermId length; /* 0 if that is the same */
} Difference;

/* Returns false if there is no difference, or more than fits. */
bool trial_difference(const Trial *trial, Difference *difference);

#endif
