/* Trades a little of a variant's speed for most of its time in the back end. That pays where runs
 * are spent in hooks, which no optimisation improves. */
#ifndef MIRAGE_PLUGIN_VARIANTS_QUICK_COMPILE_H
#define MIRAGE_PLUGIN_VARIANTS_QUICK_COMPILE_H

#include <llvm/IR/Function.h>

namespace mirage {

/* Whether one path passes hundreds of conditions in a row, as in generated code. Values may live
 * through all of them, and the back end's time then grows much faster than their number. An
 * interpreter is wide, but not deep. */
bool isTooDeepToOptimise(llvm::Function &function);

/* For a finished function. Its blocks are then laid out in the order that they have. */
void makeQuickToCompile(llvm::Function &variant);

/* Selects the register allocator of -O0 if all but a tenth of the finished module is not optimised.
 * The back end has one allocator for a whole module. */
void chooseRegisterAllocator(const llvm::Module &module);

} // namespace mirage

#endif
