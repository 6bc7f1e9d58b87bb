/* Logs the hazards of a taint run (abi/hazards.h). The plugin's hooks do nothing in other runs. */
#ifndef MIRAGE_RUNTIME_HAZARDS_HAZARDS_H
#define MIRAGE_RUNTIME_HAZARDS_HAZARDS_H

#include "runtime/taint/run.h"

void mirage_hazards_start(void);
void mirage_hazards_begin(const uint8_t *argument);

/* In a run that logs hazards, follows each store that may be of a pointer. */
void mirage_hazards_note_store(const void *address);

#endif
