/* Finds the counters that tell whether a piece of code has run, since most has no probe. */
#ifndef MIRAGE_PLUGIN_LINES_LINE_COUNTERS_H
#define MIRAGE_PLUGIN_LINES_LINE_COUNTERS_H

#include "plugin/lines/outline.h"
#include "plugin/unit.h"

namespace mirage {

/* The code has run if any of these counters was hit. None means that it cannot be told. */
using Witnesses = llvm::SmallVector<uint32_t, 2>;

/* Leaves the counters rising, and each once. */
void settle(Witnesses &witnesses);

using Testimony = llvm::function_ref<void(const llvm::DILocation &, llvm::ArrayRef<uint32_t>)>;

/* Calls `tell` with lines of a function whose probes are in place, and their witnesses: for those
 * that its instructions name, and for those that the outline adds. A line may come many times. */
void findWitnesses(const llvm::Function &function, const Points &points, const ProbedBlocks &probed,
                   const Outline &outline, Testimony tell);

} // namespace mirage

#endif
