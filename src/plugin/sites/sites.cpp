#include "plugin/sites/sites.h"

#include "plugin/module/compat.h"
#include "plugin/sites/cxx_compares.h"
#include "plugin/sites/describe_condition.h"
#include "plugin/sites/lookups.h"
#include "plugin/sites/split_conditions.h"
#include "plugin/sites/switches.h"
#include "plugin/sites/wide_numbers.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

/* Whether the program computes with a boolean, apart from branching on it. */
bool isUsedAsValue(Instruction &boolean) {
    bool decides = isa<CmpInst>(boolean) || asJunction(&boolean).first;
    bool used = false;
    for (User *user : boolean.users()) {
        auto *instruction = cast<Instruction>(user);
        if (isa<ConditionalBranch>(user) && instruction->getParent() == boolean.getParent())
            return false; /* the branch's probes imply its value */
        if (isa<ConditionalBranch, AssumeInst>(user) || asJunction(user).first ||
            instruction->hasMetadata(LLVMContext::MD_nosanitize))
            continue;
        used |= decides || (isa<SelectInst>(user) && user->getOperand(0) == &boolean);
    }
    return used && !boolean.isTerminator() && !boolean.hasMetadata(LLVMContext::MD_nosanitize);
}

class SiteFinder {
public:
    Points find(Function &function) {
        entries.insert(&function.getEntryBlock());
        SmallVector<Instruction *> original(make_pointer_range(instructions(function)));
        for (Instruction *instruction : original)
            visit(*instruction);
        for (BasicBlock *block : entries)
            points.entries.push_back({block});
        points.lookups = findLookups(function);
        return std::move(points);
    }

private:
    Points points;
    SmallSetVector<BasicBlock *, 8> entries;
    unsigned termsLeft = 0;

    void visit(Instruction &instruction) {
        if (auto *words = dyn_cast_or_null<Instruction>(compareByWords(instruction)))
            visitValue(*words);
        if (std::optional<IrSite> call = describeUntestedCxxCall(instruction))
            points.sites.push_back(*call);
        else if (instruction.isTerminator())
            visitTerminator(instruction);
        else if (isa<LandingPadInst>(instruction))
            entries.insert(instruction.getParent());
        else if (std::optional<IrSite> scan = describeScan(instruction))
            points.sites.push_back(*scan);
        else if (isUntestedCompare(instruction))
            visitValue(
                *cast<Instruction>(IRBuilder<>(&after(instruction)).CreateIsNull(&instruction)));
        else if (instruction.getType()->isIntegerTy(1) && isUsedAsValue(instruction))
            visitValue(instruction);
    }

    void visitTerminator(Instruction &terminator) {
        if (terminator.getNumSuccessors() < 2 || isa<InvokeInst>(terminator))
            return;
        auto *choice = dyn_cast<SwitchInst>(&terminator);
        if (auto *branch = asConditionalBranch(&terminator)) {
            if (isSanitizerCheck(*branch) || isa<Constant>(branch->getCondition()))
                return;
            points.sites.push_back(describe(branch->getCondition(), *branch));
            points.sites.back().steers = true;
        } else if (choice && choice->getCondition()->getType()->getIntegerBitWidth() <= 64) {
            points.sites.push_back(describeSwitch(*choice));
        } else {
            entries.insert(succ_begin(&terminator), succ_end(&terminator));
        }
    }

    /* `instruction` is no terminator. */
    static Instruction &after(Instruction &instruction) {
        return isa<PHINode>(instruction) ? *instruction.getParent()->getFirstInsertionPt()
                                         : *instruction.getNextNode();
    }

    void visitValue(Instruction &boolean) {
        termsLeft = maxTerms;
        addTerms(&boolean, nullptr, after(boolean));
    }

    /* A term counts only where short-circuit evaluation would have reached it, so that each further
     * term that an input passes is new coverage, as it is in a nest of branches. */
    void addTerms(Value *boolean, Value *reached, Instruction &probe) {
        if (isa<Constant>(boolean) || termsLeft == 0)
            return;
        Junction junction = asJunction(boolean);
        if (!junction.first) {
            termsLeft--;
            points.sites.push_back(describe(boolean, probe));
            points.sites.back().reached = reached;
            return;
        }
        addTerms(junction.first, reached, probe);
        if (!junction.second)
            return;
        IRBuilder<> builder(&probe);
        Value *open = junction.conjunction ? junction.first : builder.CreateNot(junction.first);
        addTerms(junction.second, reached ? builder.CreateLogicalAnd(reached, open) : open, probe);
    }
};

} // namespace

Points findSites(Function &function) {
    restorePowersOfTwo(function);
    exposeComparers(function);
    copyWideNumbersByWords(function);
    splitConditions(function);
    return SiteFinder().find(function);
}

} // namespace mirage
