/* The taint variant: it follows labels through values and memory, and logs its sites.
 *
 * No sanitizer instruments it. Loads that are marked `nosanitize` read Mirage's own control bytes
 * or a sanitizer's data, and carry no label. Its calls still name the original callees, and are
 * redirected afterwards. */
#include "abi/module.h"
#include "plugin/hazards/hazards.h"
#include "plugin/taint/labels.h"
#include "plugin/variants/quick_compile.h"
#include "plugin/variants/variants.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

/* Gives each `invoke` a block of its own in which to take up its result. */
void splitInvokeEdges(Function &variant) {
    for (BasicBlock &block : variant) {
        auto *invoke = dyn_cast<InvokeInst>(block.getTerminator());
        BasicBlock *next = invoke ? invoke->getNormalDest() : nullptr;
        if (!next || (next->getSinglePredecessor() && !isa<PHINode>(next->front())))
            continue;
        BasicBlock *edge = BasicBlock::Create(variant.getContext(), "", &variant, next);
        IRBuilder<>(edge).CreateBr(next);
        next->replacePhiUsesWith(&block, edge);
        invoke->setNormalDest(edge);
    }
}

bool isSource(const Instruction &instruction) {
    return (instruction.mayReadFromMemory() &&
            !instruction.hasMetadata(LLVMContext::MD_nosanitize)) ||
           (isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction));
}

/* The values that may have a label. Loop counters, above all, are not among them. */
DenseSet<Value *> findCarriers(Function &variant, ArrayRef<Instruction *> program) {
    SmallVector<Value *> pending(make_pointer_range(variant.args()));
    for (Instruction *instruction : program)
        if (isSource(*instruction))
            pending.push_back(instruction);
    DenseSet<Value *> carriers(pending.begin(), pending.end());
    while (!pending.empty())
        for (Use &use : pending.pop_back_val()->uses()) {
            bool chooses = isa<SelectInst>(use.getUser()) && use.getOperandNo() == 0;
            if (!chooses && carriers.insert(use.getUser()).second)
                pending.push_back(use.getUser());
        }
    return carriers;
}

void follow(Labels &labels, Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    if (call && !isa<CallBrInst>(call) && !call->isInlineAsm() && !isa<IntrinsicInst>(call))
        return followCall(labels, *call);
    if (auto *exit = dyn_cast<ReturnInst>(&instruction))
        return followReturn(labels, *exit);
    if (instruction.isTerminator() || instruction.isEHPad())
        return;
    labels.builder().SetInsertPoint(instruction.getNextNode());
    Type *type = instruction.getType();
    if (!followMemory(labels, instruction) && type->isSized())
        labels.set(&instruction, labelComputation(labels, instruction));
}

/* `program` has every instruction after those that it uses, apart from the phis. */
void followAll(Labels &labels, ArrayRef<Instruction *> program, const DenseSet<Value *> &carriers) {
    SmallVector<PHINode *> phis;
    for (Instruction *instruction : program) {
        auto *phi = dyn_cast<PHINode>(instruction);
        if (!phi) {
            follow(labels, *instruction);
        } else if (carriers.contains(phi)) {
            labels.builder().SetInsertPoint(phi);
            labels.set(phi, labels.builder().CreatePHI(labels.labelType(phi->getType()),
                                                       phi->getNumIncomingValues()));
            phis.push_back(phi);
        }
    }
    for (PHINode *phi : phis)
        for (unsigned i = 0; i < phi->getNumIncomingValues(); i++)
            cast<PHINode>(labels.of(phi))
                ->addIncoming(labels.of(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
}

void observe(Labels &labels, const Observation &observation) {
    IRBuilderBase &builder = labels.builder();
    builder.SetInsertPoint(observation.before);
    const Operands &operands = observation.operands;
    if (observation.kind == MIRAGE_SITE_MEMORY)
        labels.tell(observation.hoisted ? "hoisted_memory_site" : "memory_site",
                    {observation.record, labels.word(operands.left),
                     asWord(builder, operands.leftLimit, UINT64_MAX), labels.word(operands.right),
                     asWord(builder, operands.rightLimit, UINT64_MAX)});
    else
        labels.tell(observation.hoisted ? "hoisted_site" : "site",
                    {observation.record, labels.of(operands.left), labels.word(operands.left),
                     labels.of(operands.right), labels.word(operands.right)});
}

std::vector<Observation> listObservations(const Form &form, const Unit &unit) {
    std::vector<Observation> observations;
    observations.reserve(form.hoisted.size() + form.points.sites.size());
    for (const GuardedObservation &copy : form.hoisted)
        observations.push_back(copy.observation);
    for (const IrSite &site : form.points.sites)
        if (site.solvable())
            observations.push_back({site.evaluation, unit.record(site),
                                    static_cast<MirageSiteKind>(site.record.kind), site.operands(),
                                    false});
    return observations;
}

void instrumentTaint(Form &form, const VariantContext &context) {
    Function &variant = *form.function;
    for (const GuardedObservation &copy : form.hoisted)
        copy.test->setOperand(1, ConstantInt::get(copy.test->getType(), MIRAGE_LOG_HOISTED));
    std::vector<Observation> observations = listObservations(form, context.unit);
    makeForcible(form.points, context.unit);
    splitInvokeEdges(variant);
    std::vector<Instruction *> program;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&variant))
        for (Instruction &instruction : *block)
            program.push_back(&instruction);
    DenseSet<Value *> carriers = findCarriers(variant, program);
    std::vector<HazardPlace> hazards = placeHazards(form.points.hazards);

    Labels labels(variant);
    followEntry(labels, variant);
    followAll(labels, program, carriers);
    watchHazards(labels, variant, hazards);
    for (const Observation &observation : observations)
        observe(labels, observation);
    labels.sweep();
    /* The runtime finds the callers of a site through the frame pointers. */
    variant.addFnAttr("frame-pointer", "all");
    makeQuickToCompile(variant);
}

} // namespace

/* It has the phantom's hoisted copies too: a donor need not reach the site that it passes. */
const VariantPass taintPass = {MIRAGE_PHANTOM, nullptr, instrumentTaint};

} // namespace mirage
