/* Makes a computed goto work in every form of its function. */
#ifndef MIRAGE_PLUGIN_VARIANTS_COMPUTED_GOTO_H
#define MIRAGE_PLUGIN_VARIANTS_COMPUTED_GOTO_H

#include <llvm/IR/Function.h>

namespace mirage {

/* The values of labels live in data, which all forms share. So they become numbers, and each jump
 * becomes a switch. */
void numberLabels(llvm::Function &function);

} // namespace mirage

#endif
