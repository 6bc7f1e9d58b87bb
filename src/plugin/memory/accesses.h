/* Lists a function's accesses to memory, and decides how each is checked. */
#ifndef MIRAGE_PLUGIN_MEMORY_ACCESSES_H
#define MIRAGE_PLUGIN_MEMORY_ACCESSES_H

#include <llvm/IR/Instructions.h>

#include <vector>

namespace mirage {

struct CheckedAccess {
    llvm::Instruction *at;
    llvm::Value *pointer;
    uint64_t size;
    llvm::Align alignment;
    bool writes;
};

/* A pointer as `base + constant + index * stride + ...`. */
struct PointerParts {
    llvm::Value *base;
    int64_t constant = 0;
    llvm::SmallVector<std::pair<llvm::Value *, uint64_t>, 2> terms;
};

/* The limit bounds the work on a chain of pointers that are each computed from the last. */
PointerParts takeApart(llvm::Value *pointer, const llvm::DataLayout &layout,
                       unsigned maxSteps = 16);

/* The size of a variable that has a record at run time, or 0 for anything else. */
uint64_t variableSize(const llvm::Value *base, const llvm::DataLayout &layout);

/* Whether these bytes lie within a variable, whatever the input. */
bool isWithinVariable(const PointerParts &pointer, uint64_t size, const llvm::DataLayout &layout);

/* Those of constant size that may be wrong and that no earlier one vouches for. */
std::vector<CheckedAccess> findDoubtfulAccesses(llvm::Function &function);

} // namespace mirage

#endif
