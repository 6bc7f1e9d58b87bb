/* A harness for the readers of a site table, which is its input, and for what follows its links. */
#include "coverage/coverage.h"
#include "survey/sources.h"

#include <string.h>

#define COUNTERS 128U
#define SITES 64U

static void walk(const Program *program) {
    uint8_t known[COUNTERS] = {0};
    Coverage *coverage = coverage_new(program, known, true);
    coverage_grow(coverage);
    for (uint32_t counter = 0; counter < COUNTERS; counter++)
        if (coverage_is_open(coverage, counter))
            coverage_worth(coverage, counter);
    for (uint32_t site = 0; site < SITES; site++) {
        coverage_on_frontier(coverage, site);
        program_outcome_key(program, site, 1);
    }
    coverage_free(coverage);
}

static void read_lines(const Program *program) {
    static const uint32_t inputs[COUNTERS] = {1, 1, 0, 1};
    Sources sources = {0};
    sources_grow(&sources, program);
    sources_sum(&sources, program, inputs);
    for (uint32_t site = 0; site < SITES; site++)
        sources_spot(&sources, program, &program->sites.items[site]);
    sources_free(&sources);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MirageUnit first;
    if (size < sizeof first)
        return 0;
    memcpy(&first, data, sizeof first);
    MiragePlacement placement = {.counters_distance = first.counters,
                                 .controls_distance = first.controls,
                                 .counter_count = COUNTERS,
                                 .site_count = SITES};
    Program program = {0};
    if (program_add(&program, (Bytes){data, size}, &placement, &(Error){0})) {
        walk(&program);
        read_lines(&program);
    }
    program_free(&program);
    return 0;
}
