#include "plugin/sites/switches.h"

#include "plugin/module/compat.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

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

/* The branch that lets only a power of two in `value` reach `choice`, and that takes all else to
 * the same place as the default does. */
ConditionalBranch *guardOf(SwitchInst &choice, Value *value) {
    BasicBlock *block = choice.getParent(), *before = block->getSinglePredecessor();
    auto *guard = before ? asConditionalBranch(before->getTerminator()) : nullptr;
    if (!guard || block->size() != 2 || choice.getCondition() != &block->front())
        return nullptr;
    auto *test = dyn_cast<ICmpInst>(guard->getCondition());
    bool guards =
        test && test->getPredicate() == CmpInst::ICMP_EQ &&
        match(test->getOperand(0), m_Intrinsic<Intrinsic::ctpop>(m_Specific(value))) &&
        match(test->getOperand(1), m_One()) && guard->getSuccessor(1) == choice.getDefaultDest() &&
        all_of(choice.getDefaultDest()->phis(), [&](const PHINode &phi) {
            return phi.getIncomingValueForBlock(block) == phi.getIncomingValueForBlock(before);
        });
    return guards ? guard : nullptr;
}

void restore(SwitchInst &choice) {
    Value *exponent = choice.getCondition(), *value = nullptr;
    if (!match(exponent, m_OneUse(m_Intrinsic<Intrinsic::cttz>(m_Value(value)))))
        return;
    unsigned bits = value->getType()->getIntegerBitWidth();
    ConditionalBranch *guard = guardOf(choice, value);
    if (!guard ||
        any_of(choice.cases(), [&](auto &option) { return option.getCaseValue()->uge(bits); }))
        return;
    for (auto option : choice.cases())
        option.setValue(ConstantInt::get(
            choice.getContext(), APInt::getOneBitSet(bits, option.getCaseValue()->getZExtValue())));
    choice.setCondition(value);
    Value *test = guard->getCondition();
    guard->setCondition(ConstantInt::getTrue(choice.getContext()));
    RecursivelyDeleteTriviallyDeadInstructions(exponent);
    RecursivelyDeleteTriviallyDeadInstructions(test);
    ConstantFoldTerminator(guard->getParent());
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

void restorePowersOfTwo(Function &function) {
    for (BasicBlock &block : function)
        if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
            restore(*choice);
}

} // namespace mirage
