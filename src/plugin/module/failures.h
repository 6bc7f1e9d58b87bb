/* Keeps failures apart, and lets the runtime see those that a program would hide. */
#ifndef MIRAGE_PLUGIN_MODULE_FAILURES_H
#define MIRAGE_PLUGIN_MODULE_FAILURES_H

#include <llvm/IR/Function.h>

namespace mirage {

/* Calls that never return are not merged, so that each keeps its line. */
bool keepFailuresApart(llvm::Function &function);

/* Calls the hooks of runtime/failure/failure.h. For the source, before its variants are derived. */
void reportFailures(llvm::Function &function);

} // namespace mirage

#endif
