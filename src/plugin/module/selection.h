/* Decides which functions are instrumented: by their attributes, and by allow lists and ignore
 * lists in the format of clang's SanitizerCoverage or of AFL++. */
#ifndef MIRAGE_PLUGIN_MODULE_SELECTION_H
#define MIRAGE_PLUGIN_MODULE_SELECTION_H

#include <llvm/IR/Module.h>

namespace mirage {

/* Before optimisation: marks what the lists leave out, and keeps the inliner from undoing the
 * user's choice. A list that cannot be read is an error of the compilation. */
void selectFunctions(llvm::Module &module);

bool isInstrumentable(const llvm::Function &function);

} // namespace mirage

#endif
