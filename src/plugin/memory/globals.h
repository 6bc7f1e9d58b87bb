/* Puts a red zone after each global. All forms share their data, so they all have these. */
#ifndef MIRAGE_PLUGIN_MEMORY_GLOBALS_H
#define MIRAGE_PLUGIN_MEMORY_GLOBALS_H

#include <llvm/IR/Module.h>

namespace mirage {

/* False where its size or its neighbours may matter to the program or to the linker. */
bool canHaveRedZone(const llvm::GlobalVariable &global);

/* Replaces globals, so it comes after all that points to any. */
void addRedZones(llvm::Module &module);

} // namespace mirage

#endif
