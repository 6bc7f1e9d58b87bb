/* Sends a checked function's calls of libc to the wrappers that abi/checked_calls.h lists. */
#ifndef MIRAGE_PLUGIN_MEMORY_LIBC_CALLS_H
#define MIRAGE_PLUGIN_MEMORY_LIBC_CALLS_H

#include <llvm/IR/Function.h>

namespace mirage {

void wrapLibcCalls(llvm::Function &function);

} // namespace mirage

#endif
