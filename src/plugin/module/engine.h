/* Tells a harness where the `mirage` command is, which it runs when it is asked to fuzz. */
#ifndef MIRAGE_PLUGIN_MODULE_ENGINE_H
#define MIRAGE_PLUGIN_MODULE_ENGINE_H

#include <llvm/IR/Module.h>

namespace mirage {

/* If `module` is a harness, defines `__mirage_engine` as the path of the command that belongs to
 * this plugin, and returns true. */
bool recordEngine(llvm::Module &module);

} // namespace mirage

#endif
