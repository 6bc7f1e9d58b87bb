#include "structure/tokens.h"

#include "base/number.h"

/* A dictionary that is much larger dilutes its own best tokens. */
#define MAX_TOKENS 2048U
#define MAX_TOKEN 32U

/* In as few bytes as hold it, and in both orders. */
static void add_number(Dictionary *tokens, uint64_t value, unsigned bits) {
    size_t width = 1;
    while (width < sizeof value && width * 8 < bits && value >> (width * 8))
        width *= 2;
    for (unsigned order = 0; order < 2; order++) {
        uint8_t bytes[8];
        number_write(bytes, width, order, value);
        dictionary_add(tokens, (Bytes){bytes, width});
    }
}

static void add_outcome(Dictionary *tokens, const Site *site, uint32_t outcome) {
    if (site->kind == MIRAGE_SITE_MEMORY && outcome)
        dictionary_add(tokens, site->token);
    else if (site->kind == MIRAGE_SITE_SWITCH && outcome)
        add_number(tokens, site->constants[outcome - 1], site->bits);
    else if (site->kind != MIRAGE_SITE_SWITCH && site->constants && site->constants[0] > 1)
        add_number(tokens, site->constants[0], site->bits);
}

void tokens_at_frontier(Dictionary *tokens, const Program *program, const Coverage *coverage,
                        Trace trace) {
    uint32_t previous = NO_SITE;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t number = program->counters.items[hit_counter(trace.hits[i])].site;
        if (number == NO_SITE || number == previous || !coverage_on_frontier(coverage, number))
            continue;
        previous = number;
        const Site *site = &program->sites.items[number];
        for (uint32_t outcome = 0; outcome < site->outcomes; outcome++)
            if (coverage_is_open(coverage, site->counter + outcome))
                add_outcome(tokens, site, outcome);
    }
}

void tokens_from_log(Dictionary *tokens, const Program *program, const TaintLog *log) {
    for (size_t i = 0; i < log->compares.count && dictionary_count(tokens) < MAX_TOKENS; i++) {
        const MirageCompare *compare = &log->compares.items[i];
        const Site *site = &program->sites.items[compare->site];
        unsigned sides = site_is_equality(site) ? compare_labelled(log, compare, site) : 0;
        if (sides != SIDE_LEFT && sides != SIDE_RIGHT)
            continue;
        unsigned fixed = sides == SIDE_LEFT;
        Span span;
        bool big_endian = false;
        if (site->kind == MIRAGE_SITE_MEMORY) {
            Bytes token = log_operand(log, compare, fixed).bytes;
            token.size -=
                site->predicate & MIRAGE_STRINGS && token.size && !token.data[token.size - 1];
            if (token.size > 1 && token.size <= MAX_TOKEN)
                dictionary_add(tokens, token);
        } else if (site->constants && compare->value[fixed] > UINT8_MAX &&
                   compare_label_span(log, compare->label[!fixed], &span) &&
                   span.last > span.first &&
                   compare_span_holds(buffer_bytes(&log->input), span, compare->value[!fixed],
                                      &big_endian)) {
            uint8_t bytes[8];
            number_write(bytes, span.last - span.first + 1, big_endian, compare->value[fixed]);
            dictionary_add(tokens, (Bytes){bytes, span.last - span.first + 1});
        }
    }
}
