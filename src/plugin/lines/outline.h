/* The shape of the source's functions, taken down before the optimiser runs. It tells afterwards
 * which lines go together, also those of which no instruction is left. */
#ifndef MIRAGE_PLUGIN_LINES_OUTLINE_H
#define MIRAGE_PLUGIN_LINES_OUTLINE_H

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <optional>
#include <vector>

namespace mirage {

/* A boolean, in a form that can be recognised after the optimiser has turned it around. */
struct BranchTest {
    llvm::CmpInst::Predicate predicate = llvm::CmpInst::BAD_ICMP_PREDICATE; /* if no compare */
    std::optional<llvm::APInt> constant;                                    /* its right operand */
    unsigned opcode = 0;

    static BranchTest of(const llvm::Instruction &condition);
    /* Whether `later` has the same value, or the opposite one. Nothing if that cannot be told. */
    std::optional<bool> agrees(const BranchTest &later) const;
};

/* Instructions that run together: a block, or its part up to and including a call. */
struct BlockPart {
    /* One way in: from the end of a part, by the successor of that index. */
    struct Way {
        unsigned from, successor;
    };

    llvm::SmallVector<const llvm::DILocation *, 2> lines; /* one location for each */
    llvm::SmallVector<Way, 1> ways;
    unsigned successors = 0;
    /* An earlier part that runs exactly when this one does, provided that calls return. */
    std::optional<unsigned> equivalent;
    BranchTest test;                      /* of a branch at its end */
    llvm::SmallVector<uint64_t, 0> cases; /* of a switch there: successor n has case n - 1 */
};

/* One function. A part comes after those that lead to it, loops apart. */
struct FunctionOutline {
    using SourcePosition = std::pair<unsigned, unsigned>; /* line and column */
    static constexpr unsigned several = UINT_MAX;

    std::string symbol; /* which -gline-tables-only leaves out of the debug information */
    std::vector<BlockPart> parts;
    /* The latest part that has run for certain if an instruction of that position has. */
    llvm::DenseMap<SourcePosition, unsigned> holders;
    /* The part that ends by testing the condition of that position, or `several`, as in a macro. */
    llvm::DenseMap<SourcePosition, unsigned> deciders;

    static SourcePosition positionOf(const llvm::DILocation &at) {
        return {at.getLine(), at.getColumn()};
    }
};

class Outline {
public:
    /* Changes nothing in the module. */
    void record(llvm::Module &module);
    /* Null for a function that was not recorded. */
    const FunctionOutline *of(const llvm::DISubprogram *function) const;
    /* As `getSubprogram` of its scope, but without walking a long chain of else-ifs each time. */
    const llvm::DISubprogram *functionAt(const llvm::DILocation &location) const;

private:
    llvm::DenseMap<const llvm::DISubprogram *, FunctionOutline> functions;
    mutable llvm::DenseMap<const llvm::DILocalScope *, const llvm::DISubprogram *> owners;
};

/* Whether an instruction stands for something that the line of its location does. */
bool belongsToLine(const llvm::Instruction &instruction);

} // namespace mirage

#endif
