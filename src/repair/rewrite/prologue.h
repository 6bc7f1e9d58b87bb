/* Gives a program a new entry point, which under a fork server puts the new segment on huge pages.
 *
 * A forked child inherits no mapping of a file's pages, and faults in each 64 KB of code that it
 * runs. That costs more than the new probes themselves. A huge page is inherited as one entry of a
 * page table. If a step fails, as before Linux 6.1, the program starts with the segment as it was.
 */
#ifndef MIRAGE_REPAIR_REWRITE_PROLOGUE_H
#define MIRAGE_REPAIR_REWRITE_PROLOGUE_H

#include "repair/rewrite/assembly.h"
#include "repair/rewrite/output.h"

/* Adds the code and sets the output's entry. Returns what `prologue_finish` needs. */
size_t prologue_write(Assembly *assembly, Output *output);

/* Tells that code how large the segment is, once the output is finished. */
void prologue_finish(Output *output, size_t field);

#endif
