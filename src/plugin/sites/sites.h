/* Finds the conditions of a function, and the other places that need a probe. */
#ifndef MIRAGE_PLUGIN_SITES_SITES_H
#define MIRAGE_PLUGIN_SITES_SITES_H

#include "plugin/sites/points.h"

namespace mirage {

/* Gives each condition that the optimiser has fused a form of its own, and then finds them all. */
Points findSites(llvm::Function &function);

} // namespace mirage

#endif
