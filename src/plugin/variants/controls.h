/* Adds the code by which a variant obeys its sites' control bytes (abi/module.h). */
#ifndef MIRAGE_PLUGIN_VARIANTS_CONTROLS_H
#define MIRAGE_PLUGIN_VARIANTS_CONTROLS_H

#include "plugin/sites/unit.h"

namespace mirage {

/* An observation in a block that runs only while a bit of its site's control byte is set. */
struct GuardedObservation {
    llvm::Instruction *test; /* `control & bit` */
    Observation observation;
};

/* The bit is MIRAGE_WATCH. */
GuardedObservation addGuard(const IrSite &site, const Unit &unit, llvm::Instruction *before);

/* Lets the fuzzer pass an equality by force. Its operands are still observed as they are. */
void makeForcible(const Points &points, const Unit &unit);

} // namespace mirage

#endif
