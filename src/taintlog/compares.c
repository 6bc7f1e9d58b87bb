#include "taintlog/compares.h"

#include "base/hash.h"
#include "base/number.h"

void compares_check(TaintLog *log, const Program *program) {
    size_t kept = 0;
    for (size_t i = 0; i < log->compares.count; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        if (compare->site < program->sites.count &&
            compare->outcome < program->sites.items[compare->site].outcomes)
            log->compares.items[kept++] = *compare;
    }
    log->compares.count = kept;
}

unsigned compare_labelled(const TaintLog *log, const MirageCompare *compare, const Site *site) {
    unsigned sides = 0;
    for (unsigned side = 0; side < 2; side++) {
        Span span;
        if (site->kind == MIRAGE_SITE_MEMORY ? compare_span(log, compare, site, side, &span)
                                             : compare->label[side] != 0)
            sides |= 1U << side;
    }
    return sides;
}

uint64_t compare_hash(const TaintLog *log, const MirageCompare *compare, const Site *site,
                      unsigned side) {
    return site->kind == MIRAGE_SITE_MEMORY ? hash_bytes(log_operand(log, compare, side).bytes)
                                            : compare->value[side];
}

bool compare_label_span(const TaintLog *log, MirageLabel label, Span *span) {
    const MirageNode *node = label >= MIRAGE_FIRST_NODE ? log_node(log, label) : NULL;
    *span = node ? (Span){node->first, node->last} : (Span){label - 1, label - 1};
    return span->first <= span->last && span->last < log->input.size;
}

bool compare_span(const TaintLog *log, const MirageCompare *compare, const Site *site,
                  unsigned side, Span *span) {
    if (site->kind != MIRAGE_SITE_MEMORY)
        return compare_label_span(log, compare->label[side], span);
    MemoryOperand operand = log_operand(log, compare, side);
    *span = (Span){UINT32_MAX, 0};
    for (size_t i = 0; i < operand.bytes.size; i++) {
        Span own;
        if (compare_label_span(log, operand.labels[i], &own))
            *span = (Span){MIN(span->first, own.first), MAX(span->last, own.last)};
    }
    return span->first <= span->last;
}

bool compare_span_holds(Bytes input, Span span, uint64_t value, bool *big_endian) {
    size_t width = (size_t)span.last - span.first + 1;
    if (width > sizeof value || span.last >= input.size)
        return false;
    *big_endian = number_read(input.data + span.first, width, false) != value;
    return number_read(input.data + span.first, width, *big_endian) == value;
}
