/* All that differs between the versions of LLVM that the plugin builds with. */
#ifndef MIRAGE_PLUGIN_MODULE_COMPAT_H
#define MIRAGE_PLUGIN_MODULE_COMPAT_H

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

namespace mirage {

/* Whether "no-jump-tables" still lets a switch become a linear function or a shift of a bitmap. */
constexpr bool makesArithmeticOfSwitches = LLVM_VERSION_MAJOR >= 22;

inline bool hasUnreachableDefault(const llvm::SwitchInst &choice) {
    return llvm::isa<llvm::UnreachableInst>(*choice.getDefaultDest()->getFirstNonPHIOrDbg());
}

inline const llvm::DataLayout &layoutOf(const llvm::Instruction &instruction) {
    return instruction.getModule()->getDataLayout();
}

inline const llvm::DataLayout &layoutOf(const llvm::GlobalValue &global) {
    return global.getParent()->getDataLayout();
}

#if LLVM_VERSION_MAJOR >= 23
using ConditionalBranch = llvm::CondBrInst;
#else
using ConditionalBranch = llvm::BranchInst;
#endif

/* Null if `value` is anything else. */
inline ConditionalBranch *asConditionalBranch(llvm::Value *value) {
    auto *branch = llvm::dyn_cast<ConditionalBranch>(value);
    return branch && branch->getNumSuccessors() == 2 ? branch : nullptr;
}

inline bool isJump(const llvm::Instruction &instruction) {
#if LLVM_VERSION_MAJOR >= 23
    return llvm::isa<llvm::UncondBrInst>(instruction);
#else
    return llvm::isa<llvm::BranchInst>(instruction) && instruction.getNumSuccessors() == 1;
#endif
}

inline llvm::MDNode *unlikelyWeights(llvm::LLVMContext &context) {
    return llvm::MDBuilder(context).createBranchWeights(1, (1U << 20) - 1);
}

/* LLVM 18 describes variables by calls of intrinsics, and later ones by records that are attached
 * to instructions. */
#if LLVM_VERSION_MAJOR >= 19

inline llvm::Instruction *createVaStart(llvm::IRBuilderBase &builder, llvm::Value *list) {
    return llvm::cast<llvm::Instruction>(
        builder.CreateIntrinsic(llvm::Intrinsic::vastart, {builder.getPtrTy()}, {list}));
}

inline void dropPoisonAnnotations(llvm::Instruction &instruction) {
    instruction.dropPoisonGeneratingAnnotations();
}

using VariableRecord = llvm::DbgVariableRecord;

inline auto declarationsOf(llvm::AllocaInst &alloca) {
    return llvm::findDVRDeclares(&alloca);
}

/* Those that lie between `instruction` and the code before it. */
inline llvm::SmallVector<VariableRecord *> recordsBefore(llvm::Instruction &instruction) {
    llvm::SmallVector<VariableRecord *> records;
    for (VariableRecord &record : llvm::filterDbgVars(instruction.getDbgRecordRange()))
        records.push_back(&record);
    return records;
}

inline bool isDeclaration(const VariableRecord &record) {
    return record.getType() == VariableRecord::LocationType::Declare;
}

inline VariableRecord *asAssignment(VariableRecord &record) {
    return record.isDbgAssign() ? &record : nullptr;
}

inline void declareVariable(llvm::Value *address, llvm::DILocalVariable *variable,
                            llvm::DIExpression *expression, const llvm::DILocation *location,
                            llvm::Instruction *before) {
    before->getParent()->insertDbgRecordBefore(
        VariableRecord::createDVRDeclare(address, variable, expression, location),
        before->getIterator());
}

#else

inline llvm::Instruction *createVaStart(llvm::IRBuilderBase &builder, llvm::Value *list) {
    return builder.CreateIntrinsic(llvm::Intrinsic::vastart, {}, {list});
}

inline void dropPoisonAnnotations(llvm::Instruction &instruction) {
    instruction.dropPoisonGeneratingFlagsAndMetadata();
}

using VariableRecord = llvm::DbgVariableIntrinsic;

inline auto declarationsOf(llvm::AllocaInst &alloca) {
    return llvm::findDbgDeclares(&alloca);
}

inline llvm::SmallVector<VariableRecord *> recordsBefore(llvm::Instruction &instruction) {
    llvm::SmallVector<VariableRecord *> records;
    for (llvm::Instruction *earlier = instruction.getPrevNode();
         llvm::isa_and_nonnull<llvm::DbgInfoIntrinsic>(earlier); earlier = earlier->getPrevNode())
        if (auto *record = llvm::dyn_cast<VariableRecord>(earlier))
            records.push_back(record);
    std::reverse(records.begin(), records.end());
    return records;
}

inline bool isDeclaration(const VariableRecord &record) {
    return llvm::isa<llvm::DbgDeclareInst>(record);
}

inline llvm::DbgAssignIntrinsic *asAssignment(VariableRecord &record) {
    return llvm::dyn_cast<llvm::DbgAssignIntrinsic>(&record);
}

inline void declareVariable(llvm::Value *address, llvm::DILocalVariable *variable,
                            llvm::DIExpression *expression, const llvm::DILocation *location,
                            llvm::Instruction *before) {
    llvm::DIBuilder(*before->getModule(), false)
        .insertDeclare(address, variable, expression, location, before);
}

#endif

} // namespace mirage

#endif
