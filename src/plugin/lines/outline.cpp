#include "plugin/lines/outline.h"

#include "plugin/module/compat.h"
#include "plugin/module/source_files.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

class OutlineBuilder {
public:
    explicit OutlineBuilder(Function &function) : dominators(function), postDominators(function) {
        shape.symbol = GlobalValue::dropLLVMManglingEscape(function.getName());
        ReversePostOrderTraversal<Function *> order(&function);
        for (BasicBlock *block : order)
            addBlock(*block);
        for (BasicBlock *block : order)
            connect(*block);
    }

    FunctionOutline shape;

private:
    /* The parts of a block. */
    struct PartRange {
        unsigned first, last;
    };

    DominatorTree dominators;
    PostDominatorTree postDominators;
    DenseMap<const BasicBlock *, PartRange> ranges;
    std::vector<BasicBlock *> blocks; /* by part */

    unsigned current() const { return shape.parts.size() - 1; }

    void begin(BasicBlock &block) {
        shape.parts.emplace_back();
        blocks.push_back(&block);
    }

    void addLocation(const DILocation &location) {
        auto &lines = shape.parts.back().lines;
        if (lines.empty() || lines.back()->getLine() != location.getLine())
            lines.push_back(&location);
        auto [holder, added] =
            shape.holders.try_emplace(FunctionOutline::positionOf(location), current());
        BasicBlock *earlier = blocks[holder->second];
        if (!dominators.dominates(earlier, blocks.back()))
            holder->second =
                ranges[dominators.findNearestCommonDominator(earlier, blocks.back())].last;
    }

    void addBlock(BasicBlock &block) {
        begin(block);
        unsigned first = current();
        for (const Instruction &instruction : block) {
            if (belongsToLine(instruction))
                addLocation(*instruction.getDebugLoc());
            if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction)) {
                shape.parts.back().successors = 1;
                begin(block);
                shape.parts.back().ways.push_back({current() - 1, 0});
            }
        }
        ranges[&block] = {first, current()};
        addDecision(*block.getTerminator());
        const DomTreeNode *above = dominators.getNode(&block)->getIDom();
        if (above && postDominators.dominates(&block, above->getBlock()))
            shape.parts[first].equivalent = ranges[above->getBlock()].last;
    }

    void addDecision(const Instruction &terminator) {
        BlockPart &part = shape.parts.back();
        const Instruction *decider = nullptr;
        /* What follows an invoke is taken to run if the call does, as after any other call. */
        part.successors = isa<InvokeInst>(terminator) ? 1 : terminator.getNumSuccessors();
        if (const auto *choice = dyn_cast<SwitchInst>(&terminator)) {
            decider = choice;
            for (const auto &option : choice->cases())
                part.cases.push_back(option.getCaseValue()->getLimitedValue());
        } else if (isa<ConditionalBranch>(terminator) && part.successors == 2) {
            decider = dyn_cast<Instruction>(cast<ConditionalBranch>(terminator).getCondition());
            part.test = decider ? BranchTest::of(*decider) : BranchTest();
        }
        if (!decider || !belongsToLine(*decider))
            return;
        auto [known, added] = shape.deciders.try_emplace(
            FunctionOutline::positionOf(*decider->getDebugLoc()), current());
        if (!added)
            known->second = FunctionOutline::several;
    }

    void connect(const BasicBlock &block) {
        for (auto [index, successor] : enumerate(successors(&block)))
            shape.parts[ranges[successor].first].ways.push_back(
                {ranges[&block].last, static_cast<unsigned>(index)});
    }
};

/* The result of an integer compare with a constant, for a left operand of `value`. */
bool evaluate(const BranchTest &test, const APInt &constant, int64_t value) {
    return ICmpInst::compare(APInt(64, value, true).sextOrTrunc(constant.getBitWidth()), constant,
                             test.predicate);
}

} // namespace

BranchTest BranchTest::of(const Instruction &condition) {
    BranchTest test;
    test.opcode = condition.getOpcode();
    const auto *compare = dyn_cast<CmpInst>(&condition);
    if (!compare)
        return test;
    bool swapped = isa<Constant>(compare->getOperand(0));
    test.predicate = swapped ? compare->getSwappedPredicate() : compare->getPredicate();
    const Value *right = compare->getOperand(swapped ? 0 : 1);
    if (const auto *integer = dyn_cast<ConstantInt>(right); integer && integer->getBitWidth() <= 64)
        test.constant = integer->getValue();
    else if (isa<ConstantPointerNull>(right))
        test.constant = APInt(64, 0);
    return test;
}

std::optional<bool> BranchTest::agrees(const BranchTest &later) const {
    if (opcode != later.opcode || opcode == Instruction::PHI)
        return std::nullopt;
    if (predicate == CmpInst::BAD_ICMP_PREDICATE)
        return true;
    if (constant && later.constant) {
        /* `x <= 5` may have become `x < 6` or `x > 5`: try both on either side of the bound. */
        unsigned same = 0;
        for (uint64_t step : {-1, 0, 1}) {
            auto value = static_cast<int64_t>(constant->getSExtValue() + step);
            same += evaluate(*this, *constant, value) == evaluate(later, *later.constant, value);
        }
        return same % 3 ? std::nullopt : std::optional(same == 3);
    }
    /* Exchanging the operands keeps the result for equal ones, and a negation changes it. */
    bool equality = CmpInst::isEquality(predicate);
    if (equality != CmpInst::isEquality(later.predicate) || (later.constant && !equality))
        return std::nullopt;
    auto holdsIfEqual = [](CmpInst::Predicate relation) {
        return CmpInst::isFPPredicate(relation) ? (relation & CmpInst::FCMP_OEQ) != 0
                                                : CmpInst::isTrueWhenEqual(relation);
    };
    return holdsIfEqual(predicate) == holdsIfEqual(later.predicate);
}

void Outline::record(Module &module) {
    for (Function &function : module)
        if (const DISubprogram *source = function.getSubprogram();
            source && !function.isDeclaration() && !isSystemFile(source->getFile()))
            functions[source] = std::move(OutlineBuilder(function).shape);
}

const FunctionOutline *Outline::of(const DISubprogram *function) const {
    auto found = functions.find(function);
    return found == functions.end() ? nullptr : &found->second;
}

const DISubprogram *Outline::functionAt(const DILocation &location) const {
    SmallVector<const DILocalScope *> unknown;
    const DILocalScope *scope = location.getScope();
    for (; !isa<DISubprogram>(scope); scope = cast<DILexicalBlockBase>(scope)->getScope()) {
        if (const DISubprogram *known = owners.lookup(scope)) {
            scope = known;
            break;
        }
        unknown.push_back(scope);
    }
    for (const DILocalScope *inner : unknown)
        owners[inner] = cast<DISubprogram>(scope);
    return cast<DISubprogram>(scope);
}

bool belongsToLine(const Instruction &instruction) {
    const DILocation *location = instruction.getDebugLoc();
    return location && location->getLine() && !instruction.isDebugOrPseudoInst() &&
           !instruction.isLifetimeStartOrEnd() && !isa<PHINode, UnreachableInst>(instruction);
}

} // namespace mirage
