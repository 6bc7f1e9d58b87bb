#include "plugin/variants/quick_compile.h"

#include "abi/variants.h"
#include "plugin/variants/stack_slots.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

namespace mirage {
namespace {

/* The back end's work on a block grows with the square of its length. */
constexpr unsigned maxBlockLength = 128;
/* It trades the speed of a function's runs for compile time. Large parsers reach about 200. */
constexpr unsigned maxOptimisedDepth = 384;

bool isCondition(const Instruction &instruction) {
    return (isa<SelectInst>(instruction) && !instruction.getType()->isVectorTy()) ||
           (instruction.isTerminator() && instruction.getNumSuccessors() > 1 &&
            !isa<InvokeInst>(instruction));
}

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
            if (++length > maxBlockLength && isa<CallInst, StoreInst>(instruction)) {
                cuts.push_back(&instruction);
                length = 0;
            }
    }
    /* From the end, so that no instruction moves twice. */
    for (Instruction *cut : reverse(cuts))
        cut->getParent()->splitBasicBlock(cut);
}

} // namespace

bool isTooDeepToOptimise(Function &function) {
    if (function.hasOptNone())
        return false;
    /* In this order, only the edge that closes a loop leads to a block without a depth. */
    DenseMap<BasicBlock *, size_t> depths;
    for (BasicBlock *block : post_order(&function)) {
        size_t depth = 0;
        for (BasicBlock *next : successors(block))
            depth = std::max(depth, depths.lookup(next));
        depths[block] = depth + count_if(*block, isCondition);
    }
    return depths[&function.getEntryBlock()] > maxOptimisedDepth;
}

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

void chooseRegisterAllocator(const Module &module) {
    size_t quick = 0;
    size_t optimised = 0;
    for (const Function &function : module)
        if (!function.getName().contains(MIRAGE_VARIANT_MARK))
            (function.hasOptNone() ? quick : optimised) += function.getInstructionCount();
    cl::Option *option = cl::getRegisteredOptions().lookup("optimize-regalloc");
    if (quick > 9 * optimised && option && !option->getNumOccurrences())
        option->addOccurrence(0, option->ArgStr, "false");
}

} // namespace mirage
