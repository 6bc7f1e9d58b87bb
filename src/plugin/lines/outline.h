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
struct Test {
    llvm::CmpInst::Predicate predicate = llvm::CmpInst::BAD_ICMP_PREDICATE; /* if no compare */
    std::optional<llvm::APInt> constant;                                    /* its right operand */
    unsigned opcode = 0;

    static Test of(const llvm::Instruction &condition);
    /* Whether `later` has the same value, or the opposite one. Nothing if that cannot be told. */
    std::optional<bool> agrees(const Test &later) const;
};

/* Instructions that run together: a block, or its part up to and including a call. */
struct Passage {
    /* One way in: from the end of a passage, by the successor of that index. */
    struct Way {
        unsigned from, successor;
    };

    llvm::SmallVector<const llvm::DILocation *, 2> lines; /* one location for each */
    llvm::SmallVector<Way, 1> ways;
    unsigned successors = 0;
    /* An earlier passage that runs exactly when this one does, provided that calls return. */
    std::optional<unsigned> twin;
    Test test;                            /* of a branch at its end */
    llvm::SmallVector<uint64_t, 0> cases; /* of a switch there: successor n has case n - 1 */
};

/* One function. A passage comes after those that lead to it, loops apart. */
struct Sketch {
    using Spot = std::pair<unsigned, unsigned>; /* line and column */
    static constexpr unsigned several = UINT_MAX;

    std::string symbol; /* which -gline-tables-only leaves out of the debug information */
    std::vector<Passage> passages;
    /* The latest passage that has run for certain if an instruction of that spot has. */
    llvm::DenseMap<Spot, unsigned> holders;
    /* The passage that ends by testing the condition of that spot, or `several`, as in a macro. */
    llvm::DenseMap<Spot, unsigned> deciders;

    static Spot spotOf(const llvm::DILocation &at) { return {at.getLine(), at.getColumn()}; }
};

class Outline {
public:
    /* Changes nothing in the module. */
    void record(llvm::Module &module);
    /* Null for a function that was not recorded. */
    const Sketch *of(const llvm::DISubprogram *function) const;

private:
    llvm::DenseMap<const llvm::DISubprogram *, Sketch> sketches;
};

/* Absolute, if the debug information allows. */
std::string pathOf(const llvm::DIFile &file);
/* Whether a file belongs to the C or C++ library or to the compiler, and so not to the target. */
bool isSystemFile(const llvm::DIFile *file);
/* Whether an instruction stands for something that the line of its location does. */
bool speaksForLine(const llvm::Instruction &instruction);

} // namespace mirage

#endif
