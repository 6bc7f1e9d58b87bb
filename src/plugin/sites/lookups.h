/* Finds the table lookups that stand in for branches: those of lexers and state machines. */
#ifndef MIRAGE_PLUGIN_SITES_LOOKUPS_H
#define MIRAGE_PLUGIN_SITES_LOOKUPS_H

#include "plugin/sites/points.h"

namespace mirage {

std::vector<Lookup> findLookups(llvm::Function &function);

} // namespace mirage

#endif
