/* Lays out the MirageHazardSite records of one function. */
#ifndef MIRAGE_PLUGIN_HAZARDS_SITE_TABLE_H
#define MIRAGE_PLUGIN_HAZARDS_SITE_TABLE_H

#include "abi/hazards.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>

#include <vector>

namespace mirage {

class HazardTable {
public:
    explicit HazardTable(llvm::Function &variant) : owner(variant) {}

    /* Fills in the key and the place. `location` may be null. */
    void add(MirageHazardSite site, const llvm::DILocation *location);
    /* The address of the first record, or null if there is none. */
    llvm::Constant *finish();

private:
    uint32_t addName(llvm::StringRef name);

    llvm::Function &owner;
    std::vector<MirageHazardSite> sites;
    std::string names;
    llvm::StringMap<uint32_t> nameOffsets;
    llvm::DenseMap<const llvm::DIFile *, uint32_t> fileOffsets;
};

} // namespace mirage

#endif
