/* Numbers the counters and sites of each loaded module, and shares them with the fuzzer. */
#ifndef MIRAGE_RUNTIME_SERVER_MODULES_H
#define MIRAGE_RUNTIME_SERVER_MODULES_H

#include "abi/channel.h"

/* Also sets the module's mode. */
void mirage_modules_add(const MirageModule *module);

/* The best address at which to read the counters of one of the channel's modules. */
uint8_t *mirage_modules_counters(const MirageModuleEntry *entry);

#endif
