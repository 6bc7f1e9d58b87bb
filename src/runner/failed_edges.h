/* Follows the code that only failing runs reach. No entry gets there, and yet other bugs may lie
 * behind its conditions. */
#ifndef MIRAGE_RUNNER_FAILED_EDGES_H
#define MIRAGE_RUNNER_FAILED_EDGES_H

#include "base/buffer_list.h"
#include "base/map.h"
#include "coverage/coverage.h"

/* Starts as `{0}`. */
typedef struct FailedEdges {
    Map seen;
    BufferList inputs; /* that were the first to reach any; taken by whoever solves from them */
} FailedEdges;

/* Returns a hash of the edges that a failing run is the first of all to reach, or 0 if it has none.
 */
uint64_t failed_edges_merge(FailedEdges *edges, const Coverage *coverage, Trace trace);

/* Copies an input that has such edges, unless too many wait. */
void failed_edges_keep(FailedEdges *edges, Bytes input);

void failed_edges_free(FailedEdges *edges);

#endif
