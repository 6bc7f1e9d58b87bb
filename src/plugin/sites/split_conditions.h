/* Takes apart the conditions that the optimiser has fused, so that each term can be a site. */
#ifndef MIRAGE_PLUGIN_SITES_SPLIT_CONDITIONS_H
#define MIRAGE_PLUGIN_SITES_SPLIT_CONDITIONS_H

#include <llvm/IR/Function.h>

namespace mirage {

/* Junctions that share their parts can have exponentially many terms. */
constexpr unsigned maxTerms = 128;

/* A boolean that is made of others. Without a second operand it just passes on the first. */
struct Junction {
    llvm::Value *first = nullptr, *second = nullptr;
    bool conjunction = false; /* else a disjunction */
    bool negates = false;
};

/* Has no first operand if `value` is a single condition. */
Junction asJunction(llvm::Value *value);

/* True for a branch that a sanitizer has added. */
bool isSanitizerCheck(const llvm::Instruction &terminator);

/* Rewrites conditions that became bitwise, range or vector tests as junctions of plain compares,
 * and then gives every term of a branch's condition a branch of its own. */
void splitConditions(llvm::Function &function);

} // namespace mirage

#endif
