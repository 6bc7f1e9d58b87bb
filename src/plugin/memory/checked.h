/* The checked form of a function: the source variant, with tests before its accesses to memory. */
#ifndef MIRAGE_PLUGIN_MEMORY_CHECKED_H
#define MIRAGE_PLUGIN_MEMORY_CHECKED_H

#include <llvm/IR/Module.h>

namespace mirage {

/* Before optimisation. Unless a sanitizer checks the module's memory, keeps the optimiser from
 * adding loads that the program does not make, which could look like errors. */
void prepareChecks(llvm::Module &module);

/* After optimisation. Undoes that, and returns whether the module is to have checked forms. */
bool takeCheckRequest(llvm::Module &module);

/* For a clone of the source variant that has its probes. */
void addChecks(llvm::Function &function);

} // namespace mirage

#endif
