/* Finds the bytes behind an operand, by following the bits that each term demands of its own. */
#include "taintlog/origins.h"

#include "taintlog/formula.h"

/* Nodes followed for one operand. Beyond them the bounds stand in: less exact, but as quick. */
#define NODE_LIMIT 512U
#define MAX_SPANS 256U

typedef struct OffsetSpan {
    uint32_t first, last;
} OffsetSpan;

/* Rising, and neither overlapping nor adjacent. */
typedef struct Spans {
    OffsetSpan items[MAX_SPANS];
    size_t count;
} Spans;

static void add_span(Spans *spans, OffsetSpan span) {
    size_t end = spans->count;
    while (end > 0 && spans->items[end - 1].first > span.last + 1)
        end--;
    size_t start = end;
    while (start > 0 && spans->items[start - 1].last + 1 >= span.first)
        start--;
    if (start == end && spans->count == MAX_SPANS) { /* swallow a neighbour and the gap to it */
        start = start > 0 ? start - 1 : 0;
        end = start + 1;
    }
    if (start < end)
        span = (OffsetSpan){MIN(span.first, spans->items[start].first),
                            MAX(span.last, spans->items[end - 1].last)};
    memmove(&spans->items[start + 1], &spans->items[end],
            (spans->count - end) * sizeof(OffsetSpan));
    spans->items[start] = span;
    spans->count = spans->count + 1 - (end - start);
}

static void add_leaf(const Term *term, uint64_t demanded, Spans *spans, Origins *origins) {
    origins->length |= term->op == TERM_LENGTH;
    origins->text |= term->op == MIRAGE_OP_NUMBER;
    if (term->op == MIRAGE_OP_INPUT) {
        for (uint32_t offset = term->first; offset <= term->last; offset++, demanded >>= 8)
            if (demanded & 0xff)
                add_span(spans, (OffsetSpan){offset, offset});
    } else if (term->first <= term->last) {
        add_span(spans, (OffsetSpan){term->first, term->last});
    }
}

static void follow(const Formula *formula, const TermId *roots, size_t root_count, Spans *spans,
                   Origins *origins) {
    const Term *terms = formula->terms;
    uint64_t demands[FORMULA_MAX_TERMS];
    memset(demands, 0, formula->count * sizeof *demands);
    for (size_t i = 0; i < root_count; i++)
        demands[roots[i]] = UINT64_MAX;
    for (size_t id = formula->count; id-- > 1;) {
        const Term *term = &terms[id], *left = &terms[term->left], *right = &terms[term->right];
        if (term_is_leaf(term))
            continue;
        demands[term->left] |= term_demand(term, left, right, 0, demands[id]);
        demands[term->right] |= term_demand(term, left, right, 1, demands[id]);
    }
    for (size_t id = 1; id < formula->count; id++)
        if (term_is_leaf(&terms[id]) && demands[id] & terms[id].possible)
            add_leaf(&terms[id], demands[id], spans, origins);
}

static void sample(const Spans *spans, Origins *origins) {
    uint64_t total = 0;
    for (size_t i = 0; i < spans->count; i++)
        total += spans->items[i].last - spans->items[i].first + 1;
    if (total == 0)
        return;
    origins->first = spans->items[0].first;
    origins->last = spans->items[spans->count - 1].last;
    origins->count = (uint32_t)MIN(total, MAX_ORIGINS);
    const OffsetSpan *span = spans->items, *final = span + spans->count - 1;
    uint64_t before = 0;
    for (uint32_t i = 0; i < origins->count; i++) {
        uint64_t rank = total <= MAX_ORIGINS ? i : i * (total - 1) / (MAX_ORIGINS - 1);
        for (; span < final && rank - before > span->last - span->first; span++)
            before += span->last - span->first + 1;
        origins->offsets[i] = span->first + (uint32_t)(rank - before);
    }
}

static size_t add_side(Formula *formula, const MirageCompare *compare, MirageSiteKind kind,
                       unsigned side, TermId *roots) {
    if (kind != MIRAGE_SITE_MEMORY) {
        roots[0] = formula_add(formula, compare->label[side], compare->value[side], NODE_LIMIT);
        return 1;
    }
    MemoryOperand operand = log_operand(formula->log, compare, side);
    size_t count = 0;
    for (size_t i = 0; i < operand.bytes.size; i++)
        if (operand.labels[i])
            roots[count++] = formula_add(formula, operand.labels[i], operand.bytes.data[i],
                                         NODE_LIMIT / MIRAGE_MAX_OPERAND * 4);
    return count;
}

void origins_find(TaintLog *log, const MirageCompare *compare, MirageSiteKind kind, unsigned sides,
                  Origins *origins) {
    if (!log->formula)
        log->formula = memory_new(1, sizeof *log->formula);
    Formula *formula = log->formula;
    TermId roots[2 * MIRAGE_MAX_OPERAND];
    size_t count = 0;
    formula_begin(formula, log);
    if (sides & SIDE_LEFT)
        count += add_side(formula, compare, kind, 0, roots);
    if (sides & SIDE_RIGHT && kind != MIRAGE_SITE_SWITCH)
        count += add_side(formula, compare, kind, 1, roots + count);

    Spans spans;
    spans.count = 0;
    origins->count = origins->first = origins->last = 0;
    origins->length = origins->text = false;
    follow(formula, roots, count, &spans, origins);
    sample(&spans, origins);
}

uint32_t origins_sample(const Origins *origins, uint32_t *offsets, uint32_t limit, Rng *rng) {
    uint32_t count = MIN(origins->count, limit);
    for (uint32_t i = 0; i < count; i++) {
        bool certain = origins->count <= limit || i >= limit / 2;
        offsets[i] = origins->offsets[certain ? origins->count - count + i
                                              : rng_below(rng, origins->count - limit / 2)];
    }
    return count;
}
