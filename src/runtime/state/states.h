/* Notes the states of the fuzzer's view that a run of the phantom reaches (abi/state/states.h). */
#ifndef MIRAGE_RUNTIME_STATE_STATES_H
#define MIRAGE_RUNTIME_STATE_STATES_H

#include "abi/state/states.h"
#include "runtime/variants/hooks.h"

/* Null in the other variants. */
extern MirageStateArea *mirage_states __attribute__((visibility("hidden")));

void mirage_states_start(MirageStateArea *area);
void mirage_states_begin(const VariantRun *begun);
void mirage_states_end(void);

/* For a view of conditions: how far a member's left operand is above what its outcome needs. */
void mirage_states_condition(uint32_t member, int64_t gap);

/* For a view of annotations. */
void mirage_states_reach(uint64_t key);
void mirage_states_maximise(uint64_t key, uint64_t value);

/* A value that starts as 0 in each run. It may be forgotten when another is asked for. */
int64_t *mirage_states_remembered(uint64_t key);

#endif
