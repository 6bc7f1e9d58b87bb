/* Keeps the back end from adding branches of its own. They would come after the probes, so both of
 * their sides would lead to the same one. */
#ifndef MIRAGE_PLUGIN_PROBES_LOWERING_H
#define MIRAGE_PLUGIN_PROBES_LOWERING_H

#include <llvm/IR/Function.h>

namespace mirage {

/* For a function whose probes are in place. Adds no condition, and changes no outcome. */
void preventBranches(llvm::Function &function);

/* AddressSanitizer finds no use after return of the variables of a function with any assembly. */
bool allowsAssembly(const llvm::Function &function);

} // namespace mirage

#endif
