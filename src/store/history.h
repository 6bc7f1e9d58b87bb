/* A campaign's figures over time, and history.csv, which holds them. Samples come ever more
 * slowly, so that weeks take little more room than hours. */
#ifndef MIRAGE_STORE_HISTORY_H
#define MIRAGE_STORE_HISTORY_H

#include "store/status.h"

#define HISTORY_MAX_SAMPLES 2048U

/* All count from the folder's first start, as in the status. */
typedef struct Sample {
    uint64_t milliseconds, runs, edges, corpus, bugs;
} Sample;

/* In the order of time. Starts as `{0}`; its owner frees `items`. */
typedef LIST(Sample) History;

/* A missing file is an empty history, and damaged rows are left out. */
void history_load(const Store *store, History *history);

/* Adds a sample and saves the file, if one is due or the campaign has ended. Costs nothing
 * otherwise. Loads an empty `history` first, so that a resumed campaign continues it. */
bool history_record(Store *store, History *history, const Status *status, Error *error);

#endif
