/* The phantom variant: it evaluates conditions as early as it can, and has the runtime score
 * them. */
#include "plugin/module/hooks.h"
#include "plugin/probes/probes.h"
#include "plugin/state/variables.h"
#include "plugin/variants/hoist.h"
#include "plugin/variants/quick_compile.h"
#include "plugin/variants/variants.h"

#include <llvm/IR/Dominators.h>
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

void hoistSites(Form &form, const VariantContext &context) {
    promoteVariables(*form.function, form.points);
    std::vector<Hoist> hoists =
        planHoists(*form.function, form.points.sites, context.analyses, context.isDeep);
    for (auto [site, hoist] : zip(form.points.sites, hoists)) {
        site.record.flags |= (hoist.destination ? MIRAGE_SITE_HOISTED : 0) |
                             (hoist.inLoop ? MIRAGE_SITE_IN_LOOP : 0);
        context.unit.addFlags(site, site.record.flags);
        if (!hoist.destination)
            continue;
        GuardedObservation copy = addGuard(site, context.unit, hoist.destination);
        copy.observation.operands = copySlice(site, hoist, copy.observation.before);
        copy.observation.hoisted = true;
        form.hoisted.push_back(copy);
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

void instrumentPhantom(Form &form, const VariantContext &context) {
    std::vector<VariableWrite> writes = findVariableWrites(*form.function);
    for (const GuardedObservation &copy : form.hoisted)
        callPhantom(copy.observation);
    /* From the end, so that splitting a long block moves no instruction twice. */
    for (const IrSite &site : reverse(form.points.sites))
        if (site.scorable() && !(site.record.flags & MIRAGE_SITE_HOISTED))
            callPhantom(addGuard(site, context.unit, site.evaluation).observation);
    makeForcible(form.points, context.unit);
    placeProbes(form.points, context.unit, context.sink, ProbeCode::Plain);
    reportVariableWrites(writes);
    makeQuickToCompile(*form.function);
}

} // namespace

const VariantPass phantomPass = {MIRAGE_SOURCE, hoistSites, instrumentPhantom};

} // namespace mirage
