#include "solve/expr/slice.h"

/* Falling, and each at most once. */
typedef struct SliceVisit {
    TermId ids[2 * SLICE_MAX_STEPS + 1];
    size_t count;
} SliceVisit;

static size_t place_in(const SliceVisit *visit, size_t from, TermId id) {
    while (from < visit->count && visit->ids[from] > id)
        from++;
    return from;
}

static void reach(SliceVisit *visit, size_t from, const Formula *formula, TermId id) {
    size_t place = place_in(visit, from, id);
    if (!formula->terms[id].support || (place < visit->count && visit->ids[place] == id))
        return;
    for (size_t i = visit->count++; i > place; i--)
        visit->ids[i] = visit->ids[i - 1];
    visit->ids[place] = id;
}

static uint8_t cell_of(Slice *slice, const SliceVisit *visit, size_t step, const Formula *formula,
                       TermId id) {
    if (formula->terms[id].support)
        return (uint8_t)place_in(visit, step, id);
    size_t cell = slice->count + 1 + step; /* a step has at most one constant */
    slice->cells[cell] = formula->terms[id].logged;
    return (uint8_t)cell;
}

bool slice_find(const Formula *formula, TermId id, Slice *slice) {
    const Term *top = &formula->terms[id];
    bool one_byte = top->first == top->last;
    SliceVisit visit;
    visit.ids[0] = id;
    visit.count = 1;
    for (slice->count = 0;; slice->count++) {
        const Term *term = &formula->terms[visit.ids[slice->count]];
        bool alone = slice->count > 0 && slice->count + 1 == visit.count;
        if (alone && (!one_byte || term_is_leaf(term)))
            break;
        if (term_is_leaf(term) || term->op == MIRAGE_OP_OPAQUE || slice->count == SLICE_MAX_STEPS)
            return false;
        reach(&visit, slice->count, formula, term->left);
        reach(&visit, slice->count, formula, term->right);
        if (slice->count + 1 == visit.count)
            return false;
    }
    slice->variable = visit.ids[slice->count];
    for (size_t i = 0; i < slice->count; i++) {
        const Term *term = &formula->terms[visit.ids[i]];
        slice->steps[i] = (SliceStep){term, cell_of(slice, &visit, i, formula, term->left),
                                      cell_of(slice, &visit, i, formula, term->right)};
    }
    return true;
}

uint64_t slice_apply(Slice *slice, uint64_t variable, bool *defined) {
    uint64_t *cells = slice->cells;
    cells[slice->count] = variable;
    for (size_t i = slice->count; i-- > 0;) {
        const SliceStep *step = &slice->steps[i];
        cells[i] = term_apply(step->term, cells[step->left], cells[step->right], defined);
    }
    return cells[0];
}
