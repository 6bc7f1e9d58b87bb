/* Numbers the counters and sites of each loaded module, and shares them with the fuzzer. */
#ifndef MIRAGE_RUNTIME_COVERAGE_MODULES_H
#define MIRAGE_RUNTIME_COVERAGE_MODULES_H

#include "abi/channel.h"
#include "abi/sites.h"

/* Also sets the module's mode. */
void mirage_modules_add(const MirageModule *module);

/* The best address at which to read the counters of one of the channel's modules. */
uint8_t *mirage_modules_counters(const MirageModuleEntry *entry);

/* The numbers by which the fuzzer knows a site and the counter of its outcome 0. */
uint32_t mirage_modules_site_number(const MirageSite *site);
uint32_t mirage_modules_site_counter(const MirageSite *site);

#endif
