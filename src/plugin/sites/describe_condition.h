/* Works out what a condition compares, and how. */
#ifndef MIRAGE_PLUGIN_SITES_DESCRIBE_CONDITION_H
#define MIRAGE_PLUGIN_SITES_DESCRIBE_CONDITION_H

#include "plugin/sites/points.h"

#include <llvm/IR/Instructions.h>

#include <optional>

namespace mirage {

/* `condition` is a single term, and is available before `probe`. */
IrSite describe(llvm::Value *condition, llvm::Instruction &probe);

/* Its condition has at most 64 bits. */
IrSite describeSwitch(llvm::SwitchInst &terminator);

/* A call of the `scanf` family compares its input with its format's literal text, out of sight. It
 * becomes a site that matches the input with a text that the format accepts. What comes from a
 * stream is not at hand, so there the text serves only as a token. */
std::optional<IrSite> describeScan(llvm::Instruction &instruction);

/* Whether this is a call that compares memory, and nothing here tests its result against zero. */
bool isUntestedCompare(const llvm::Instruction &instruction);

/* Gives a call through a pointer a direct twin for each comparing function, such as `strcmp`, whose
 * address the module takes. The twin runs when the pointer is that function, and can be a site. */
void exposeComparers(llvm::Function &function);

} // namespace mirage

#endif
