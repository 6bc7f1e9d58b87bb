#include "plugin/switches.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

constexpr StringLiteral noTables = "no-jump-tables";
constexpr StringLiteral noTablesForNow = "mirage-keeps-switches";

/* The optimiser leaves smaller switches alone. */
constexpr unsigned minConvertedCases = 3;

bool mayPickValue(const SwitchInst &choice) {
    return choice.getNumCases() >= minConvertedCases && all_of(choice.cases(), [](auto &option) {
               const BasicBlock *block = option.getCaseSuccessor(),
                                *next = block->getSingleSuccessor();
               return !block->phis().empty() ||
                      (next && !next->phis().empty() && none_of(*block, [](const Instruction &one) {
                           return one.mayHaveSideEffects();
                       }));
           });
}

void pin(SwitchInst &choice) {
    auto first = choice.case_begin();
    BasicBlock *from = choice.getParent(), *to = first->getCaseSuccessor();
    IRBuilder<> builder(BasicBlock::Create(from->getContext(), "", from->getParent(), to));
    builder.SetCurrentDebugLocation(choice.getDebugLoc());
    builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::sideeffect, {});
    builder.CreateBr(to);
    first->setSuccessor(builder.GetInsertBlock());
    for (PHINode &phi : to->phis())
        phi.setIncomingBlock(phi.getBasicBlockIndex(from), builder.GetInsertBlock());
}

} // namespace

void forbidLookups(Function &function) {
    if (!function.isDeclaration() && !function.hasFnAttribute(noTables)) {
        function.addFnAttr(noTables, "true");
        function.addFnAttr(noTablesForNow);
    }
}

void allowLookups(Function &function) {
    if (function.hasFnAttribute(noTablesForNow)) {
        function.removeFnAttr(noTables);
        function.removeFnAttr(noTablesForNow);
    }
}

bool pinSwitches(Function &function) {
    SmallVector<SwitchInst *> choices;
    for (BasicBlock &block : function)
        if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator());
            choice && mayPickValue(*choice))
            choices.push_back(choice);
    for (SwitchInst *choice : choices)
        pin(*choice);
    return !choices.empty();
}

/* Clang itself never emits this intrinsic. */
bool unpinSwitches(Function &function) {
    bool changed = false;
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
        if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
            call && call->getIntrinsicID() == Intrinsic::sideeffect) {
            call->eraseFromParent();
            changed = true;
        }
    return changed;
}

} // namespace mirage
