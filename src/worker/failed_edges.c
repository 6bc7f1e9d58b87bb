#include "worker/failed_edges.h"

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
    if (edges->inputs.count == MAX_WAITING)
        return;
    LIST_ADD(&edges->inputs, (Buffer){0});
    buffer_assign(&edges->inputs.items[edges->inputs.count - 1], input);
}

void failed_edges_free(FailedEdges *edges) {
    for (size_t i = 0; i < edges->inputs.count; i++)
        buffer_free(&edges->inputs.items[i]);
    free(edges->inputs.items);
    map_free(&edges->seen);
}
