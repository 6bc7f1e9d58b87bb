/* Lets the hooks, which take 64 bits, see numbers that are wider, such as `__int128` and
 * `long double`. */
#ifndef MIRAGE_PLUGIN_SITES_WIDE_NUMBERS_H
#define MIRAGE_PLUGIN_SITES_WIDE_NUMBERS_H

#include <llvm/IR/IRBuilder.h>

namespace mirage {

/* The lower 64 bits of a wide number, or the others. What was loaded is loaded again in pieces,
 * since only a narrow load has an exact label. */
llvm::Value *wordOfWide(llvm::IRBuilderBase &builder, llvm::Value *wide, bool upper);

/* For a compare of wide numbers from memory, a junction of narrow compares whose outcomes lead
 * to both of its own. Otherwise null. */
llvm::Value *compareByWords(llvm::Instruction &instruction);

/* Unoptimised code copies a number from variable to variable before it compares it. */
void copyWideNumbersByWords(llvm::Function &function);

} // namespace mirage

#endif
