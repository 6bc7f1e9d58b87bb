/* Keeps values in the frame from block to block, which spares the register allocator its work.
 *
 * That allocator, and the passes that prepare for it, cost a value's uses times the calls and
 * blocks that it lives through. Hooks multiply both, and leave few registers to be had. */
#ifndef MIRAGE_PLUGIN_VARIANTS_STACK_SLOTS_H
#define MIRAGE_PLUGIN_VARIANTS_STACK_SLOTS_H

#include <llvm/IR/Function.h>

namespace mirage {

/* For a finished function that the back end will not optimise. */
void moveValuesToStack(llvm::Function &function);

} // namespace mirage

#endif
