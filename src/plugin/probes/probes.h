/* Places the counters' probes in the source and phantom variants. */
#ifndef MIRAGE_PLUGIN_PROBES_PROBES_H
#define MIRAGE_PLUGIN_PROBES_PROBES_H

#include "plugin/sites/unit.h"

namespace mirage {

enum class ProbeCode : uint8_t {
    Assembly, /* the quickest to run */
    Plain     /* the quickest to compile, for a function that is not optimised */
};

/* `sink` is a byte that takes the counts of terms that were not reached. */
ProbedBlocks placeProbes(const Points &points, const Unit &unit, llvm::Constant *sink,
                         ProbeCode code);

} // namespace mirage

#endif
