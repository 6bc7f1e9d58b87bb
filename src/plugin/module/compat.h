/* All that differs between the versions of LLVM that the plugin builds with. */
#ifndef MIRAGE_PLUGIN_MODULE_COMPAT_H
#define MIRAGE_PLUGIN_MODULE_COMPAT_H

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Instructions.h>

#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

namespace mirage {

/* Whether "no-jump-tables" still lets a switch become a linear function or a shift of a bitmap. */
constexpr bool makesArithmeticOfSwitches = LLVM_VERSION_MAJOR >= 22;

inline bool hasUnreachableDefault(const llvm::SwitchInst &choice) {
#if LLVM_VERSION_MAJOR >= 22
    return choice.defaultDestUnreachable();
#else
    return choice.defaultDestUndefined();
#endif
}

} // namespace mirage

#endif
