/* Numbers the counters and sites of functions that are linked or dropped together, and writes
 * their part of the site table. */
#ifndef MIRAGE_PLUGIN_SITES_UNIT_H
#define MIRAGE_PLUGIN_SITES_UNIT_H

#include "plugin/sites/points.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>

namespace mirage {

/* The counters whose probes a block holds, in order. */
using ProbedBlocks = llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<uint32_t, 1>>;

/* The calls come in this order: `number` for each function, `allocate`, `describe` for each
 * function, and `finish`. */
class Unit {
public:
    void number(const llvm::Function &function, Points &points);
    void allocate(llvm::Module &module, llvm::Comdat *comdat);

    llvm::Constant *counter(uint32_t index) const;
    llvm::Constant *control(const IrSite &site) const;
    llvm::Constant *record(const IrSite &site) const;

    void addFlags(const IrSite &site, uint8_t flags) { sites[site.record.index].flags |= flags; }
    /* Records what lies behind each counter of a function whose probes are in place. */
    void describe(const llvm::Function &function, const ProbedBlocks &probed);
    /* Returns the table, which nothing but the linker's retention keeps alive. */
    llvm::GlobalVariable *finish(llvm::StringRef lines);

private:
    std::vector<uint64_t> constants;
    std::vector<MirageSite> sites;
    std::vector<MirageFunction> functions;
    std::vector<MirageCounter> counters;
    std::vector<uint32_t> links;
    std::string strings{'\0'};
    llvm::StringMap<uint32_t> stringOffsets;
    llvm::DenseMap<std::pair<const llvm::Value *, unsigned>, uint32_t> tableCounters;
    llvm::DenseMap<const llvm::BasicBlock *, unsigned> walks; /* of `link`, through each block */
    llvm::GlobalVariable *counterArray = nullptr, *controlArray = nullptr, *table = nullptr;

    uint32_t addString(llvm::StringRef text);
    uint32_t addFile(const llvm::DIScope *scope, const llvm::Module &module);
    uint32_t addCounters(unsigned count, MirageCounterKind kind);
    void addSite(IrSite &site, const llvm::Module &module);
    void link(uint32_t counter, const llvm::BasicBlock &start, const ProbedBlocks &probed);
    size_t siteOffset(uint32_t index) const;
};

} // namespace mirage

#endif
