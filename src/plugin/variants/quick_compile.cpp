#include "plugin/variants/quick_compile.h"

#include "plugin/variants/stack_slots.h"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace mirage {
namespace {

/* The back end's work on a block grows with the square of its length. */
constexpr unsigned maxBlockLength = 128;

/* Allocas stay in the entry, where they are part of the frame, and a tail call with its return. */
void cutLongBlocks(Function &function) {
    BasicBlock &entry = function.getEntryBlock();
    for (Instruction &instruction : make_early_inc_range(entry))
        if (auto *variable = dyn_cast<AllocaInst>(&instruction);
            variable && variable->isStaticAlloca() && variable != &entry.front())
            variable->moveBefore(entry, entry.begin());
    SmallVector<Instruction *> cuts;
    for (BasicBlock &block : function) {
        unsigned length = 0;
        for (Instruction &instruction :
             make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end()))
            if (++length > maxBlockLength && isa<CallInst>(instruction)) {
                cuts.push_back(&instruction);
                length = 0;
            }
    }
    /* From the end, so that no instruction moves twice. */
    for (Instruction *cut : reverse(cuts))
        cut->getParent()->splitBasicBlock(cut);
}

} // namespace

void makeQuickToCompile(Function &variant) {
    for (Attribute::AttrKind kind :
         {Attribute::AlwaysInline, Attribute::InlineHint, Attribute::OptimizeForSize,
          Attribute::MinSize, Attribute::OptimizeForDebugging, Attribute::Memory,
          Attribute::Speculatable})
        variant.removeFnAttr(kind);
    variant.addFnAttr(Attribute::NoInline);
    variant.addFnAttr(Attribute::OptimizeNone);
    cutLongBlocks(variant);
    moveValuesToStack(variant);
}

} // namespace mirage
