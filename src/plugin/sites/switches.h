/* The optimiser turns a switch that picks a value into a lookup or into arithmetic, after which no
 * probe can tell its cases apart. This holds it back until the probes are in place. */
#ifndef MIRAGE_PLUGIN_SITES_SWITCHES_H
#define MIRAGE_PLUGIN_SITES_SWITCHES_H

#include <llvm/IR/Function.h>

namespace mirage {

/* From the start of the pipeline to its end. */
void forbidLookups(llvm::Function &function);
void allowLookups(llvm::Function &function);

/* No option forbids arithmetic, but a case that has an effect does. It would hinder other passes
 * too, so it is there only around those that convert. Both return whether they changed anything. */
bool pinSwitches(llvm::Function &function);
bool unpinSwitches(llvm::Function &function);

/* Undoes `ctpop(x) == 1` followed by a switch on `cttz(x)`, which the optimiser makes of a switch
 * on powers of two, and which hides their values from the solvers. */
void restorePowersOfTwo(llvm::Function &function);

} // namespace mirage

#endif
