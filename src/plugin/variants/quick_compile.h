/* Trades a little of a variant's speed for most of its time in the back end. That pays where runs
 * are spent in hooks, which no optimisation improves. */
#ifndef MIRAGE_PLUGIN_VARIANTS_QUICK_COMPILE_H
#define MIRAGE_PLUGIN_VARIANTS_QUICK_COMPILE_H

#include <llvm/IR/Function.h>

namespace mirage {

/* For a finished function. Its blocks are then laid out in the order that they have. */
void makeQuickToCompile(llvm::Function &variant);

} // namespace mirage

#endif
