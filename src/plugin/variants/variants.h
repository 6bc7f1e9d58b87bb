/* Derives the variants of one function, each by the pass that abi/variants.h names for it. */
#ifndef MIRAGE_PLUGIN_VARIANTS_VARIANTS_H
#define MIRAGE_PLUGIN_VARIANTS_VARIANTS_H

#include "plugin/sites/unit.h"
#include "plugin/variants/clone.h"
#include "plugin/variants/controls.h"

#include <llvm/IR/PassManager.h>

namespace mirage {

/* One function, as it stands in one variant. */
struct Form {
    llvm::Function *function = nullptr;
    Points points;
    std::vector<GuardedObservation> hoisted; /* the hoisted copies of its sites */
};

struct VariantContext {
    Unit &unit;
    llvm::Constant *sink; /* as `placeProbes` takes it */
    llvm::FunctionAnalysisManager &analyses;
    bool checksMemory;
    bool isDeep; /* the function is too deep to optimise */
};

struct VariantPass {
    /* The form starts as a clone of this variant's, whose row comes earlier. */
    MirageVariant base;
    /* Makes the changes that later variants inherit. It may be null. */
    void (*prepare)(Form &form, const VariantContext &context);
    /* Makes the others, after every form has been cloned. */
    void (*instrument)(Form &form, const VariantContext &context);
};

#define DECLARE_VARIANT_PASS(variant, name, pass, ...) extern const VariantPass pass;
MIRAGE_DERIVED_VARIANTS(DECLARE_VARIANT_PASS)

/* By MirageVariant. The source has none. */
using VariantPasses = std::array<const VariantPass *, MIRAGE_VARIANT_COUNT>;

/* `source` must not have its probes yet. */
VariantFunctions deriveVariants(const VariantPasses &passes, llvm::Function &source,
                                const Points &points, const VariantContext &context);

} // namespace mirage

#endif
