/* Gives a clone debug information of its own, at a cost that does not grow with the module. */
#ifndef MIRAGE_PLUGIN_VARIANTS_DEBUG_INFO_H
#define MIRAGE_PLUGIN_VARIANTS_DEBUG_INFO_H

#include <llvm/IR/Function.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace mirage {

/* Lines, inlined calls, and the variables that lie in memory. `map` leads from the original to a
 * clone that nothing has changed yet. */
void copyDebugInfo(llvm::Function &original, llvm::Function &clone, llvm::ValueToValueMapTy &map);

} // namespace mirage

#endif
