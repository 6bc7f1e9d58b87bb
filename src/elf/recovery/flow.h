/* Divides a decoded function into blocks, and connects them. */
#ifndef MIRAGE_ELF_RECOVERY_FLOW_H
#define MIRAGE_ELF_RECOVERY_FLOW_H

#include "elf/recovery/tables.h"
#include "elf/references.h"

/* Sets the function's blocks, edges, tables and doubt. `candidates` and `starts` are as
 * tables_resolve wants them. */
void flow_recover(const Code *code, const ReferenceList *references, const Focus *candidates,
                  const Map *starts, Function *function);

#endif
