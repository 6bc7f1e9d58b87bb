/* Copies functions into variants, and routes calls to the variant that the process runs. */
#ifndef MIRAGE_PLUGIN_VARIANTS_CLONE_H
#define MIRAGE_PLUGIN_VARIANTS_CLONE_H

#include "abi/variants.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Function.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <array>

namespace mirage {

/* False for a function that must exist once, and so runs as source in every variant. */
bool canClone(const llvm::Function &function);

/* A private copy without debug information or sanitizers. `map` leads from the original to it. */
llvm::Function *cloneFunction(llvm::Function &original, const llvm::Twine &name,
                              llvm::ValueToValueMapTy &map);

constexpr std::array derivedVariants = {MIRAGE_DERIVED_VARIANTS(MIRAGE_VARIANT_CONSTANT)};

/* One function in each form, by the form's number. A sanitized module has no checked form. */
using VariantFunctions = std::array<llvm::Function *, MIRAGE_FORMS>;
/* By the source's function. */
using Variants = llvm::MapVector<llvm::Function *, VariantFunctions>;

/* Direct calls stay in their variant where the callee is certain. Every other call lands on the
 * source variant, which keeps the public name and first tests `mode`. */
void routeCalls(const Variants &variants, llvm::GlobalVariable *mode);

} // namespace mirage

#endif
