#include "plugin/variants/variants.h"

#include "abi/module.h"
#include "plugin/hooks.h"
#include "plugin/taint/taint.h"
#include "plugin/variants/clone.h"
#include "plugin/variants/hoist.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace mirage {
namespace {

/* Unoptimised code keeps every variable in memory, where no slice can follow it. Promotion removes
 * loads and stores, so a probe that is anchored to one gets an anchor of its own first. */
void promoteVariables(Function &function, Points &points) {
    SmallVector<AllocaInst *> variables;
    for (Instruction &instruction : function.getEntryBlock())
        if (auto *variable = dyn_cast<AllocaInst>(&instruction);
            variable && isAllocaPromotable(variable))
            variables.push_back(variable);
    if (variables.empty() || function.callsFunctionThatReturnsTwice())
        return;
    for (IrSite &site : points.sites) {
        if (site.steers)
            continue;
        IRBuilder<> builder(site.probe);
        auto *anchor = cast<Instruction>(builder.CreateFreeze(builder.getFalse()));
        if (site.evaluation == site.probe)
            site.evaluation = anchor;
        site.probe = anchor;
    }
    DominatorTree dominators(function);
    PromoteMemToReg(variables, dominators);
}

/* `control & bit`. */
Instruction *loadControl(IRBuilderBase &builder, Constant *control, uint8_t bit) {
    LoadInst *byte = builder.CreateLoad(builder.getInt8Ty(), control);
    byte->setNoSanitizeMetadata();
    return cast<Instruction>(builder.CreateAnd(byte, bit));
}

/* A block that runs only while the fuzzer watches a site. */
struct Guarded {
    Instruction *test; /* of the control bit */
    Observation observation;
};

Guarded addGuard(const IrSite &site, const Unit &unit, Instruction *before) {
    IRBuilder<> builder(before);
    Instruction *test = loadControl(builder, unit.control(site), MIRAGE_WATCH);
    Instruction *end =
        SplitBlockAndInsertIfThen(builder.CreateIsNotNull(test), before->getIterator(), false,
                                  MDBuilder(before->getContext()).createUnlikelyBranchWeights());
    return {test,
            {end, unit.record(site), static_cast<MirageSiteKind>(site.record.kind), site.operands(),
             false}};
}

std::vector<Guarded> hoistSites(Function &phantom, Points &points, Unit &unit,
                                FunctionAnalysisManager &analyses) {
    std::vector<Guarded> copies;
    std::vector<Hoist> hoists = planHoists(phantom, points.sites, analyses);
    for (auto [site, hoist] : zip(points.sites, hoists)) {
        site.record.flags |= (hoist.destination ? MIRAGE_SITE_HOISTED : 0) |
                             (hoist.inLoop ? MIRAGE_SITE_IN_LOOP : 0);
        unit.addFlags(site, site.record.flags);
        if (!hoist.destination)
            continue;
        Guarded copy = addGuard(site, unit, hoist.destination);
        copy.observation.operands = copySlice(site, hoist, copy.observation.before);
        copy.observation.hoisted = true;
        copies.push_back(copy);
    }
    return copies;
}

/* Lets the fuzzer pass an equality by force. Its operands are still observed as they are. */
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

void callPhantom(const Observation &observation) {
    IRBuilder<> builder(observation.before);
    const Operands &operands = observation.operands;
    if (observation.kind == MIRAGE_SITE_MEMORY)
        callHook(builder, "__mirage_phantom_memory", builder.getVoidTy(),
                 {observation.record, operands.left, asWord(builder, operands.leftLimit, SIZE_MAX),
                  operands.right, asWord(builder, operands.rightLimit, SIZE_MAX)});
    else
        callHook(
            builder, "__mirage_phantom_value", builder.getVoidTy(),
            {observation.record, asWord(builder, operands.left), asWord(builder, operands.right)});
}

/* The taint variant has the hoisted copies too: a donor need not reach the site that it passes. */
Function *deriveTaint(Function &phantom, const Twine &name, const Points &phantomPoints,
                      ArrayRef<Guarded> copies, const Unit &unit) {
    ValueToValueMapTy map;
    Function *taint = cloneFunction(phantom, name, map);
    Points points = phantomPoints.in(map);
    std::vector<Observation> observations;
    for (const Guarded &copy : copies) {
        auto *test = cast<Instruction>(map[copy.test]);
        test->setOperand(1, ConstantInt::get(test->getType(), MIRAGE_LOG_HOISTED));
        Observation observation = copy.observation;
        observation.before = cast<Instruction>(map[observation.before]);
        Operands &operands = observation.operands;
        for (Value **operand :
             {&operands.left, &operands.right, &operands.leftLimit, &operands.rightLimit})
            if (*operand && !isa<Constant>(*operand))
                *operand = map[*operand];
        observations.push_back(observation);
    }
    for (const IrSite &site : points.sites)
        if (site.solvable())
            observations.push_back({site.evaluation, unit.record(site),
                                    static_cast<MirageSiteKind>(site.record.kind), site.operands(),
                                    false});
    makeForcible(points, unit);
    addTaint(*taint, observations);
    return taint;
}

} // namespace

Derived deriveVariants(Function &source, const Points &points, Unit &unit,
                       FunctionAnalysisManager &analyses) {
    StringRef name = GlobalValue::dropLLVMManglingEscape(source.getName());
    ValueToValueMapTy map;
    Derived derived{cloneFunction(source, name + ".mirage.phantom", map), nullptr, points.in(map)};
    Points &own = derived.phantomPoints;
    promoteVariables(*derived.phantom, own);

    std::vector<Guarded> copies = hoistSites(*derived.phantom, own, unit, analyses);
    derived.taint = deriveTaint(*derived.phantom, name + ".mirage.taint", own, copies, unit);
    for (const Guarded &copy : copies)
        callPhantom(copy.observation);
    for (const IrSite &site : own.sites)
        if (site.scorable() && !(site.record.flags & MIRAGE_SITE_HOISTED))
            callPhantom(addGuard(site, unit, site.evaluation).observation);
    makeForcible(own, unit);
    return derived;
}

} // namespace mirage
