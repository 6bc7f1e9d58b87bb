#include "plugin/variants/canaries.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace mirage {
namespace {

/* It has no zero, so that a string's end changes it too. */
constexpr uint64_t canary = 0xd7a1c93be58f96b5;

struct StackVariable {
    AllocaInst *alloca;
    uint64_t size;
};

SmallVector<StackVariable> findAggregates(Function &function) {
    SmallVector<StackVariable> variables;
    for (Instruction &instruction : function.getEntryBlock()) {
        auto *alloca = dyn_cast<AllocaInst>(&instruction);
        if (!alloca || !alloca->isStaticAlloca() || !alloca->getAllocatedType()->isAggregateType())
            continue;
        auto size = alloca->getAllocationSize(function.getDataLayout());
        if (size && !size->isScalable())
            variables.push_back({alloca, size->getFixedValue()});
    }
    return variables;
}

Value *canaryOf(IRBuilder<> &builder, const StackVariable &variable) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), variable.alloca, variable.size);
}

/* Without the marks of its lifetime, no other variable shares its place. */
void addCanary(const StackVariable &variable) {
    AllocaInst *alloca = variable.alloca;
    for (User *user : make_early_inc_range(alloca->users()))
        if (cast<Instruction>(user)->isLifetimeStartOrEnd())
            cast<Instruction>(user)->eraseFromParent();
    IRBuilder<> builder(alloca->getNextNode());
    alloca->setAllocatedType(ArrayType::get(builder.getInt8Ty(), variable.size + sizeof canary));
    alloca->setOperand(0, builder.getInt32(1));
    builder.CreateAlignedStore(builder.getInt64(canary), canaryOf(builder, variable), Align(1),
                               true);
}

/* A tail call stays one. */
void checkCanaries(ReturnInst &exit, ArrayRef<StackVariable> variables) {
    auto *last = dyn_cast_or_null<CallInst>(exit.getPrevNode());
    Instruction *before = last && last->isTailCall() ? cast<Instruction>(last) : &exit;
    IRBuilder<> builder(before);
    Value *changes = builder.getInt64(0);
    for (const StackVariable &variable : variables) {
        Value *found = builder.CreateAlignedLoad(builder.getInt64Ty(), canaryOf(builder, variable),
                                                 Align(1), true);
        changes = builder.CreateOr(builder.CreateXor(found, canary), changes);
    }
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(builder.CreateIsNotNull(changes), before->getIterator(), true));
    builder.CreateCall(
        exit.getModule()->getOrInsertFunction("__stack_chk_fail", builder.getVoidTy()));
}

} // namespace

/* The compiler's own protector leaves padding before its canary, which an overrun of a few bytes
 * does not cross. It is still wanted for variables of other types and sizes. */
void protectStack(Function &function) {
    /* Freestanding code may have no libc to call. */
    if (function.hasFnAttribute("no-builtins") ||
        function.hasFnAttribute(Attribute::SanitizeAddress))
        return;
    if (!function.hasStackProtectorFnAttr())
        function.addFnAttr(Attribute::StackProtectStrong);
    SmallVector<StackVariable> variables = findAggregates(function);
    if (variables.empty())
        return;
    for_each(variables, addCanary);
    SmallVector<ReturnInst *> exits;
    for (BasicBlock &block : function)
        if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator()))
            exits.push_back(exit);
    for (ReturnInst *exit : exits)
        checkCanaries(*exit, variables);
}

} // namespace mirage
