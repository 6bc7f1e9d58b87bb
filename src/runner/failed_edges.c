#include "runner/failed_edges.h"

#include "base/rng.h"

#define MAX_WAITING 64U

uint64_t failed_edges_merge(FailedEdges *edges, const Coverage *coverage, Trace trace) {
    uint64_t hash = 0;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t counter = hit_counter(trace.hits[i]);
        if (coverage_is_open(coverage, counter) && (*map_at(&edges->seen, counter))++ == 0)
            hash = rng_mix(hash + counter) | 1;
    }
    return hash;
}

void failed_edges_keep(FailedEdges *edges, Bytes input) {
    if (edges->inputs.count < MAX_WAITING)
        buffer_list_add(&edges->inputs, input);
}

void failed_edges_free(FailedEdges *edges) {
    buffer_list_free(&edges->inputs);
    map_free(&edges->seen);
}
