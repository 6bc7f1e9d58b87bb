#include "plugin/probes/probes.h"

#include "plugin/probes/lowering.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace mirage {
namespace {

/* Counts up to 255 and stays there, in two instructions and no register. As assembly, it also
 * keeps the back end from merging the blocks that it tells apart. */
void incrementInAssembly(IRBuilderBase &builder, Value *counter) {
    Type *pointer = counter->getType();
    InlineAsm *probe =
        InlineAsm::get(FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
                       "cmpb $$-1, $0\n\tadcb $$0, $0", "=*m,*m,~{flags}", false);
    CallInst *call = builder.CreateCall(probe, {counter, counter});
    for (unsigned argument : {0, 1})
        call->addParamAttr(argument, Attribute::get(builder.getContext(), Attribute::ElementType,
                                                    builder.getInt8Ty()));
    call->setDoesNotThrow();
    call->setNoSanitizeMetadata();
}

void incrementPlainly(IRBuilderBase &builder, Value *counter) {
    LoadInst *count = builder.CreateLoad(builder.getInt8Ty(), counter);
    count->setNoSanitizeMetadata();
    Value *step = builder.CreateICmpNE(count, builder.getInt8(UINT8_MAX));
    Value *sum = builder.CreateAdd(count, builder.CreateZExt(step, count->getType()));
    builder.CreateStore(sum, counter)->setNoSanitizeMetadata();
}

/* A block that is entered by this one edge and by no other. */
BasicBlock *blockOfEdge(Instruction &terminator, unsigned successor) {
    BasicBlock *from = terminator.getParent();
    BasicBlock *to = terminator.getSuccessor(successor);
    if (to->getSinglePredecessor())
        return to;
    BasicBlock *edge =
        BasicBlock::Create(to->getContext(), "", to->getParent(), from->getNextNode());
    IRBuilder<>(edge).CreateBr(to)->setDebugLoc(terminator.getDebugLoc());
    terminator.setSuccessor(successor, edge);
    for (PHINode &phi : to->phis())
        phi.setIncomingBlock(phi.getBasicBlockIndex(from), edge);
    return edge;
}

struct Prober {
    const Unit &unit;
    Constant *sink;
    void (*increment)(IRBuilderBase &builder, Value *counter);
    ProbedBlocks probed;

    void probeBlock(BasicBlock &block, uint32_t counter) {
        IRBuilder<> builder(&*block.getFirstNonPHIOrDbgOrAlloca());
        increment(builder, unit.counter(counter));
        auto &counters = probed[&block];
        counters.insert(counters.begin(), counter);
    }

    void probeEdge(const IrSite &site, unsigned successor, uint32_t outcome) {
        if (!isa<UnreachableInst>(site.probe->getSuccessor(successor)->front()))
            probeBlock(*blockOfEdge(*site.probe, successor), site.record.counter + outcome);
    }

    void probeTerminator(const IrSite &site) {
        auto *choice = dyn_cast<SwitchInst>(site.probe);
        if (!choice) {
            probeEdge(site, 0, site.inverted ? 0 : 1);
            probeEdge(site, 1, site.inverted ? 1 : 0);
            return;
        }
        probeEdge(site, 0, 0);
        for (const auto &option : choice->cases()) {
            const auto *place = lower_bound(site.constants, option.getCaseValue()->getZExtValue());
            probeEdge(site, option.getSuccessorIndex(), place - site.constants.begin() + 1);
        }
    }

    /* The program may never use what it computed here, so it may be poison: hence the freezes. */
    void probeValue(const IrSite &site) {
        IRBuilder<> builder(site.probe);
        Value *outcome = builder.CreateFreeze(site.condition);
        if (site.inverted)
            outcome = builder.CreateNot(outcome);
        Value *counter = builder.CreatePtrAdd(unit.counter(site.record.counter),
                                              builder.CreateZExt(outcome, builder.getInt64Ty()));
        if (site.reached) {
            counter = builder.CreateSelect(builder.CreateFreeze(site.reached), counter, sink);
            /* Keeps the back end from making a branch of it. */
            cast<Instruction>(counter)->setMetadata(LLVMContext::MD_unpredictable,
                                                    MDNode::get(builder.getContext(), {}));
        }
        increment(builder, counter);
        probed[site.probe->getParent()].append({site.record.counter, site.record.counter + 1});
    }

    /* Only which values occur is recorded, not how often. */
    void probeLookup(const Lookup &lookup) const {
        IRBuilder<> builder(lookup.load->getNextNode());
        Value *value = builder.CreateZExt(builder.CreateFreeze(lookup.load), builder.getInt64Ty());
        Value *counter = builder.CreatePtrAdd(unit.counter(lookup.counter),
                                              builder.CreateAnd(value, lookup.values - 1));
        builder.CreateStore(builder.getInt8(1), counter)->setNoSanitizeMetadata();
    }
};

} // namespace

ProbedBlocks placeProbes(const Points &points, const Unit &unit, Constant *sink, ProbeCode code) {
    Function &function = *points.entries.front().block->getParent();
    bool isPlain = code == ProbeCode::Plain || !allowsAssembly(function);
    Prober prober{unit, sink, isPlain ? incrementPlainly : incrementInAssembly, ProbedBlocks()};
    for (const IrSite &site : points.sites) {
        if (site.steers)
            prober.probeTerminator(site);
        else
            prober.probeValue(site);
    }
    for (const BlockEntry &entry : points.entries)
        prober.probeBlock(*entry.block, entry.counter);
    for (const Lookup &lookup : points.lookups)
        prober.probeLookup(lookup);
    return std::move(prober.probed);
}

} // namespace mirage
