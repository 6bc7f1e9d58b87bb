/* Works out which counters show that each source line has run, and writes that as abi/lines.h
 * says. */
#ifndef MIRAGE_PLUGIN_LINES_LINES_H
#define MIRAGE_PLUGIN_LINES_LINES_H

#include "plugin/lines/line_counters.h"
#include "plugin/lines/outline.h"
#include "plugin/sites/unit.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace mirage {

/* The lines of one unit. */
class LineTable {
public:
    /* The outline must outlive the table. It may be empty, and fewer lines are known then. */
    explicit LineTable(const Outline &source) : outline(source) {}

    /* Adds a function whose probes are in place, with all that was inlined into it. */
    void add(const llvm::Function &function, const Points &points, const ProbedBlocks &probed);
    std::string encode();

private:
    using LineScope = std::pair<const llvm::DISubprogram *, const llvm::DIFile *>;

    const Outline &outline;
    llvm::MapVector<LineScope, std::map<unsigned, CounterSet>> scopes;
    /* The functions without debug information, and their entries' counters. */
    std::vector<std::pair<const llvm::Function *, uint32_t>> bare;

    void addLine(const llvm::DILocation &location, llvm::ArrayRef<uint32_t> counters);
};

} // namespace mirage

#endif
