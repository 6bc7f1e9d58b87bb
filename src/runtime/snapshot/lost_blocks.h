/* Finds the heap blocks that a run has left and that no global leads to, in a few microseconds.
 *
 * It only chooses the runs that LeakSanitizer gets to see in a fresh process. So it knows fewer
 * roots than that does, and errs towards calling a block lost. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_LOST_BLOCKS_H
#define MIRAGE_RUNTIME_SNAPSHOT_LOST_BLOCKS_H

#include "runtime/base/system.h"

/* Unless the lane wants leaks and the sanitizer can tell its blocks, all these do nothing. */
void mirage_lost_blocks_start(void);

/* Ahead of the snapshot of the pages: finds the blocks that exist, and follows those of each run.
 */
void mirage_lost_blocks_save(void);

/* Sets the batch's `blocks_left` and `leak_mark` for a run that has exited with its registers on
 * its stack. `faulted` is as for `mirage_pages_restore`, which must come later. */
void mirage_lost_blocks_find(uintptr_t stack_pointer, bool faulted);

/* In the handler of a fault. If the search caused it, by reading what the target has protected,
 * gives the search up and does not return. */
void mirage_lost_blocks_recover(void);

void mirage_lost_blocks_restore(void);

#endif
