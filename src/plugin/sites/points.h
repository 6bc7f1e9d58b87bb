/* The sites of one function, and its other places that need a probe. */
#ifndef MIRAGE_PLUGIN_SITES_POINTS_H
#define MIRAGE_PLUGIN_SITES_POINTS_H

#include "plugin/sites/observation.h"

#include <llvm/IR/Function.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <vector>

namespace mirage {

/* One site, as it stands in one variant. The handles follow values that are replaced. */
struct IrSite {
    /* Its kind, predicate, size, flags and outcomes; the unit fills in the rest. */
    MirageSite record{};
    llvm::SmallVector<uint64_t, 1> constants;
    llvm::StringRef token; /* the constant operand of a memory site */
    llvm::DebugLoc location;

    llvm::WeakTrackingVH left, right, leftLimit, rightLimit;
    llvm::Instruction *evaluation = nullptr; /* the operands are as it sees them just before this */

    llvm::WeakTrackingVH condition; /* the boolean that selects outcome 1; none for a switch */
    bool inverted = false;          /* it selects outcome 0 instead */
    /* The terminator that the site steers, or else where its branch-free probe belongs. */
    llvm::Instruction *probe = nullptr;
    bool steers = false;
    llvm::WeakTrackingVH
        reached; /* for a later term of a junction: the earlier ones left it open */

    bool sample = false; /* many texts take outcome 1, and its right operand is one or holds all */

    Operands operands() const { return {left, right, leftLimit, rightLimit}; }
    /* False where no input can be aimed at the operands, so that only the outcome matters. */
    bool solvable() const;
    /* Whether the phantom can tell its outcome from its operands. */
    bool scorable() const { return solvable() && !sample; }
};

/* A load whose value tells the state of a lexer or the class of a token. */
struct Lookup {
    llvm::Instruction *load;
    llvm::Value *table;
    unsigned values; /* a power of two */
    uint32_t counter = 0;
};

/* A block that is entered by a call, an exception or a computed jump. */
struct BlockEntry {
    llvm::BasicBlock *block;
    uint32_t counter = 0;
};

/* An instruction, which a variant may have deleted, and its place in the source or null. */
struct Located {
    llvm::WeakVH instruction;
    const llvm::DILocation *location;
};

struct Points {
    std::vector<BlockEntry> entries; /* the entry first */
    std::vector<IrSite> sites;
    std::vector<Lookup> lookups;
    std::vector<Located> hazards; /* candidates, which get no probe */

    /* The same points in a clone. */
    Points in(llvm::ValueToValueMapTy &clone) const;
};

} // namespace mirage

#endif
