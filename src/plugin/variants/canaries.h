/* Has a function check its frame before it returns, so that triage can name a smashed stack. */
#ifndef MIRAGE_PLUGIN_VARIANTS_CANARIES_H
#define MIRAGE_PLUGIN_VARIANTS_CANARIES_H

#include <llvm/IR/Function.h>

namespace mirage {

/* Removes instructions, so it comes after all that points to any. */
void protectStack(llvm::Function &function);

} // namespace mirage

#endif
