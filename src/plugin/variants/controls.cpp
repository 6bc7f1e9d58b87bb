#include "plugin/variants/controls.h"

#include "abi/module.h"
#include "plugin/module/compat.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace mirage {
namespace {

/* `control & bit`. */
Instruction *loadControl(IRBuilderBase &builder, Constant *control, uint8_t bit) {
    LoadInst *byte = builder.CreateLoad(builder.getInt8Ty(), control);
    byte->setNoSanitizeMetadata();
    return cast<Instruction>(builder.CreateAnd(byte, bit));
}

} // namespace

GuardedObservation addGuard(const IrSite &site, const Unit &unit, Instruction *before) {
    IRBuilder<> builder(before);
    Instruction *test = loadControl(builder, unit.control(site), MIRAGE_WATCH);
    Instruction *end =
        SplitBlockAndInsertIfThen(builder.CreateIsNotNull(test), before->getIterator(), false,
                                  unlikelyWeights(before->getContext()));
    /* Most guards are not passed, and should cost no jump then. */
    end->getParent()->moveAfter(&end->getFunction()->back());
    return {test,
            {end, unit.record(site), static_cast<MirageSiteKind>(site.record.kind), site.operands(),
             false}};
}

void makeForcible(const Points &points, const Unit &unit) {
    SmallVector<std::pair<const IrSite *, ICmpInst *>> equalities;
    for (const IrSite &site : points.sites)
        if (site.record.flags & MIRAGE_SITE_FORCIBLE)
            equalities.emplace_back(&site, cast<ICmpInst>(site.condition));
    for (auto [site, compare] : equalities) {
        IRBuilder<> builder(compare->getNextNode());
        bool equal = compare->getPredicate() == CmpInst::ICMP_EQ;
        Value *bit = loadControl(builder, unit.control(*site), MIRAGE_FORCE);
        Value *placeholder = PoisonValue::get(compare->getType());
        Instruction *forced = builder.Insert(BinaryOperator::Create(
            equal ? Instruction::Or : Instruction::And, placeholder,
            equal ? builder.CreateIsNotNull(bit) : builder.CreateIsNull(bit)));
        compare->replaceAllUsesWith(forced);
        forced->setOperand(0, compare);
    }
}

} // namespace mirage
