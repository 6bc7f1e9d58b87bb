/* Puts red zones around a checked function's stack variables. */
#ifndef MIRAGE_PLUGIN_MEMORY_FRAMES_H
#define MIRAGE_PLUGIN_MEMORY_FRAMES_H

#include <llvm/IR/Instructions.h>

namespace mirage {

/* Those that some access could miss, among them new copies of the arguments passed by value. A
 * check counts as such a use, so this comes first. */
llvm::SmallVector<llvm::AllocaInst *> findExposedVariables(llvm::Function &function);

/* Also has the function remove the red zones of callees that a jump or an exception has left. */
void protectFrame(llvm::Function &function, llvm::ArrayRef<llvm::AllocaInst *> exposed);

} // namespace mirage

#endif
