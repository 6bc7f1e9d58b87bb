/* Derives the phantom and taint variants of one function. */
#ifndef MIRAGE_PLUGIN_VARIANTS_VARIANTS_H
#define MIRAGE_PLUGIN_VARIANTS_VARIANTS_H

#include "plugin/unit.h"

#include <llvm/IR/PassManager.h>

namespace mirage {

struct Derived {
    llvm::Function *phantom, *taint;
    Points phantomPoints; /* where the phantom's probes belong */
};

/* `source` must not have its probes yet. */
Derived deriveVariants(llvm::Function &source, const Points &points, Unit &unit,
                       llvm::FunctionAnalysisManager &analyses);

} // namespace mirage

#endif
