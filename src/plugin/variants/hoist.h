/* MirageFuzz's Algorithm 1: finds the farthest dominator at which a condition can be evaluated. */
#ifndef MIRAGE_PLUGIN_VARIANTS_HOIST_H
#define MIRAGE_PLUGIN_VARIANTS_HOIST_H

#include "plugin/sites/points.h"

#include <llvm/IR/PassManager.h>

namespace mirage {

struct Hoist {
    llvm::Instruction *destination = nullptr; /* a terminator, or null if the site stays */
    /* What must be computed again there, each after its operands. */
    llvm::SmallVector<llvm::Instruction *, 4> slice;
    bool inLoop = false;
};

/* One for each site. Changes nothing. */
std::vector<Hoist> planHoists(llvm::Function &function, llvm::ArrayRef<IrSite> sites,
                              llvm::FunctionAnalysisManager &analyses, bool isDeep);

/* Copies the slice to a place where its guards may not hold, in a form that is harmless there.
 * Returns the site's operands as the copy computes them. */
Operands copySlice(const IrSite &site, const Hoist &hoist, llvm::Instruction *before);

} // namespace mirage

#endif
