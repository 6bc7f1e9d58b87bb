/* Finds the variables that may hold a program's state, and has the phantom report their values
 * (abi/state/states.h). Which of them matter is for the fuzzer to find out. */
#ifndef MIRAGE_PLUGIN_STATE_VARIABLES_H
#define MIRAGE_PLUGIN_STATE_VARIABLES_H

#include <llvm/IR/Function.h>
#include <llvm/IR/ValueHandle.h>

#include <vector>

namespace mirage {

struct VariableWrite {
    uint32_t variable, place;
    llvm::Instruction *before; /* for a phi, the first place after it */
    llvm::WeakTrackingVH value;
    int lane = -1; /* of a vector */
    /* For an array, the element's address and the array's. For a pointer, `base` alone may be
     * given, and its value counts from there. */
    llvm::WeakTrackingVH element = nullptr, base = nullptr;
};

/* For a function whose local variables have been promoted, and that has no probes yet. */
std::vector<VariableWrite> findVariableWrites(llvm::Function &function);

void reportVariableWrites(llvm::ArrayRef<VariableWrite> writes);

} // namespace mirage

#endif
