/* The globals through which a module meets the linker and the runtime (abi/module.h). */
#ifndef MIRAGE_PLUGIN_MODULE_REGISTRATION_H
#define MIRAGE_PLUGIN_MODULE_REGISTRATION_H

#include <llvm/IR/Module.h>

namespace mirage {

bool isRegistered(const llvm::Module &module);

/* Adds the constructor, which the linker keeps once for each program or library, and returns the
 * mode byte. It must precede every array in Mirage's sections, since it fixes their order. */
llvm::GlobalVariable *addRegistration(llvm::Module &module);

/* Private zeroed bytes that sanitizers leave alone. The section may be empty, the comdat null. */
llvm::GlobalVariable *addArray(llvm::Module &module, llvm::StringRef name, llvm::StringRef section,
                               size_t size, llvm::Comdat *comdat);

llvm::Constant *byteOf(llvm::Constant *base, size_t offset);

/* `to - from` in 32 bits, for the linker to work out. `from` must lie where the result is put. */
llvm::Constant *distance(llvm::Constant *from, llvm::Constant *to);

} // namespace mirage

#endif
