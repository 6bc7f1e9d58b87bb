/* Divides a decoded function into blocks, and connects them. */
#ifndef MIRAGE_ELF_FLOW_H
#define MIRAGE_ELF_FLOW_H

#include "elf/references.h"
#include "elf/tables.h"

/* Sets the function's blocks, edges, tables and doubt. `candidates` and `starts` are as
 * tables_resolve wants them. */
void flow_recover(const Code *code, const ReferenceList *references, const Focus *candidates,
                  const Map *starts, Function *function);

#endif
