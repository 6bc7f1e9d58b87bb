#include "plugin/variants/computed_goto.h"

#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace mirage {
namespace {

/* Interpreters tell a label from an opcode by its size. */
constexpr uint64_t firstLabelNumber = 1U << 28;

void makeSwitch(IndirectBrInst &jump, const DenseMap<BasicBlock *, ConstantInt *> &numbers) {
    BasicBlock *from = jump.getParent();
    BasicBlock *nowhere = BasicBlock::Create(jump.getContext(), "", from->getParent());
    IRBuilder<>(nowhere).CreateUnreachable();
    IRBuilder<> builder(&jump);
    SwitchInst *choice = builder.CreateSwitch(
        builder.CreatePtrToInt(jump.getAddress(), builder.getInt64Ty()), nowhere);
    SmallPtrSet<BasicBlock *, 16> seen;
    for (BasicBlock *target : jump.successors()) {
        if (ConstantInt *number = numbers.lookup(target); number && seen.insert(target).second)
            choice->addCase(number, target);
        else
            for (PHINode &phi : target->phis())
                phi.removeIncomingValue(from, false);
    }
    jump.eraseFromParent();
}

} // namespace

void numberLabels(Function &function) {
    SmallVector<IndirectBrInst *> jumps;
    for (BasicBlock &block : function)
        if (auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator()))
            jumps.push_back(jump);
    if (jumps.empty())
        return;
    DenseMap<BasicBlock *, ConstantInt *> numbers;
    for (BasicBlock &block : function) {
        BlockAddress *label = BlockAddress::lookup(&block);
        if (!label)
            continue;
        ConstantInt *number = ConstantInt::get(Type::getInt64Ty(function.getContext()),
                                               firstLabelNumber + numbers.size());
        numbers[&block] = number;
        label->replaceAllUsesWith(ConstantExpr::getIntToPtr(number, label->getType()));
        label->destroyConstant();
    }
    for (IndirectBrInst *jump : jumps)
        makeSwitch(*jump, numbers);
}

} // namespace mirage
