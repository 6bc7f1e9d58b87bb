/* Finds the counters that tell whether a piece of code has run, since most has no probe. */
#ifndef MIRAGE_PLUGIN_LINES_LINE_COUNTERS_H
#define MIRAGE_PLUGIN_LINES_LINE_COUNTERS_H

#include "plugin/lines/outline.h"
#include "plugin/sites/unit.h"

namespace mirage {

/* The code has run if any of these counters was hit. None means that it cannot be told. */
using CounterSet = llvm::SmallVector<uint32_t, 2>;

/* Leaves the counters rising, and each once. */
void sortUnique(CounterSet &counters);

using LineVisitor = llvm::function_ref<void(const llvm::DILocation &, llvm::ArrayRef<uint32_t>)>;

/* Calls `tell` with lines of a function whose probes are in place, and their counters: for those
 * that its instructions name, and for those that the outline adds. A line may come many times. */
void findLineCounters(const llvm::Function &function, const Points &points,
                      const ProbedBlocks &probed, const Outline &outline, LineVisitor tell);

} // namespace mirage

#endif
