#include "plugin/sites/split_conditions.h"

#include "plugin/module/compat.h"
#include "plugin/sites/wide_numbers.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace mirage {
namespace {

/* A test of more bits than this is taken for a field's compare, not for fused tests of flags. */
constexpr unsigned maxFlagTerms = 4;
constexpr unsigned maxLaneTerms = 64;

/* Rewrites one compare as a junction. Its functions return null where their pattern is absent. */
class CompareSplitter {
public:
    explicit CompareSplitter(Instruction *before) : builder(before) {}

    Value *split(CmpInst::Predicate predicate, Value *left, Value *right) {
        if (!left->getType()->isIntegerTy())
            return nullptr;
        const APInt *constant = nullptr;
        if (match(right, m_APInt(constant)))
            for (auto pattern :
                 {&CompareSplitter::lanes, &CompareSplitter::merged, &CompareSplitter::flags,
                  &CompareSplitter::range, &CompareSplitter::difference})
                if (Value *junction = (this->*pattern)(predicate, left, *constant))
                    return junction;
        return halves(predicate, left, right);
    }

    /* One lane of a vector of booleans, as a scalar compare where it came from a vector's. */
    Value *lane(Value *vector, unsigned index) {
        Value *inner = nullptr;
        if (match(vector, m_Freeze(m_Value(inner))) && isa<CmpInst>(inner))
            vector = inner;
        auto *compare = dyn_cast<CmpInst>(vector);
        if (!compare)
            return builder.CreateExtractElement(vector, index);
        return builder.CreateCmp(compare->getPredicate(), element(compare->getOperand(0), index),
                                 element(compare->getOperand(1), index));
    }

private:
    IRBuilder<> builder;

    /* The back end goes through a whole vector for each lane that is taken from it. So that of a
     * very wide one comes from the piece that it was joined from. */
    Value *element(Value *vector, unsigned index) {
        while (auto *joined = dyn_cast<ShuffleVectorInst>(vector)) {
            ArrayRef<int> mask = joined->getShuffleMask();
            if (mask.size() <= maxLaneTerms || index >= mask.size() || mask[index] < 0)
                break;
            unsigned lanes =
                cast<FixedVectorType>(joined->getOperand(0)->getType())->getNumElements();
            vector = joined->getOperand(mask[index] / lanes);
            index = mask[index] % lanes;
        }
        Value *scalar = builder.CreateExtractElement(vector, index);
        return isa<Constant>(scalar) ? scalar : builder.CreateFreeze(scalar);
    }

    Value *join(bool all, Value *first, Value *second) {
        if (!first)
            return second;
        return all ? builder.CreateLogicalAnd(first, second)
                   : builder.CreateLogicalOr(first, second);
    }

    Value *term(CmpInst::Predicate predicate, Value *left, const APInt &constant) {
        Value *right = builder.getInt(constant);
        if (ICmpInst::isEquality(predicate) && constant.isZero()) {
            Value *a = nullptr;
            Value *b = nullptr;
            if (match(left, m_Xor(m_Value(a), m_Value(b)))) {
                left = a;
                right = b;
            }
        }
        Value *junction = split(predicate, left, right);
        return junction ? junction : builder.CreateICmp(predicate, left, right);
    }

    /* Whether all or none of a vector's lanes are set. */
    Value *lanes(CmpInst::Predicate predicate, Value *left, const APInt &constant) {
        Value *vector = nullptr;
        if (!ICmpInst::isEquality(predicate) || !(constant.isZero() || constant.isAllOnes()))
            return nullptr;
        bool booleans =
            match(left, m_BitCast(m_Value(vector))) && vector->getType()->isIntOrIntVectorTy(1);
        if (!booleans && !(constant.isZero() &&
                           match(left, m_Intrinsic<Intrinsic::vector_reduce_or>(m_Value(vector)))))
            return nullptr;
        auto *type = dyn_cast<FixedVectorType>(vector->getType());
        if (!type || type->getNumElements() > maxLaneTerms)
            return nullptr;
        bool all = predicate == CmpInst::ICMP_EQ;
        Value *junction = nullptr;
        for (unsigned index = 0; index < type->getNumElements(); index++) {
            Value *one =
                booleans ? lane(vector, index) : builder.CreateIsNotNull(element(vector, index));
            junction = join(all, junction, all == constant.isZero() ? builder.CreateNot(one) : one);
        }
        return junction;
    }

    /* The same test of two values, made once on their bitwise union or intersection. */
    Value *merged(CmpInst::Predicate predicate, Value *left, const APInt &constant) {
        auto *merge = dyn_cast<BinaryOperator>(left);
        if (!merge || isa<Constant>(merge->getOperand(1)))
            return nullptr;
        bool negative = predicate == CmpInst::ICMP_SLT && constant.isZero();
        bool natural = predicate == CmpInst::ICMP_SGT && constant.isAllOnes();
        bool equal = predicate == CmpInst::ICMP_EQ;
        bool unequal = predicate == CmpInst::ICMP_NE;
        bool all = false;
        bool any = false;
        if (merge->getOpcode() == Instruction::Or &&
            !cast<PossiblyDisjointInst>(merge)->isDisjoint()) {
            all = natural || (equal && constant.isZero()) ||
                  (predicate == CmpInst::ICMP_ULT && constant.isPowerOf2());
            any = negative || (unequal && constant.isZero()) ||
                  (predicate == CmpInst::ICMP_UGT && constant.isMask());
        } else if (merge->getOpcode() == Instruction::And) {
            all = negative || (equal && constant.isAllOnes());
            any = natural || (unequal && constant.isAllOnes());
        }
        if (!all && !any)
            return nullptr;
        Value *first = term(predicate, merge->getOperand(0), constant);
        return join(all, first, term(predicate, merge->getOperand(1), constant));
    }

    /* Tests of several single bits of one value. */
    Value *flags(CmpInst::Predicate predicate, Value *left, const APInt &constant) {
        Value *word = nullptr;
        const APInt *mask = nullptr;
        if (!ICmpInst::isEquality(predicate) || !match(left, m_And(m_Value(word), m_APInt(mask))) ||
            mask->popcount() < 2 || mask->popcount() > maxFlagTerms ||
            !constant.isSubsetOf(*mask) || (mask->isShiftedMask() && constant != *mask))
            return nullptr;
        Value *junction = nullptr;
        for (APInt rest = *mask; !rest.isZero(); rest &= rest - 1) {
            APInt bit = APInt::getOneBitSet(rest.getBitWidth(), rest.countr_zero());
            Value *one = builder.CreateICmp(predicate, builder.CreateAnd(word, bit),
                                            builder.getInt(constant & bit));
            junction = join(predicate == CmpInst::ICMP_EQ, junction, one);
        }
        return junction;
    }

    /* A lower and an upper bound, tested at once after subtracting the lower. */
    Value *range(CmpInst::Predicate predicate, Value *left, const APInt &constant) {
        Value *value = nullptr;
        const APInt *offset = nullptr;
        if (!ICmpInst::isUnsigned(predicate) ||
            !match(left, m_Add(m_Value(value), m_APInt(offset))))
            return nullptr;
        ConstantRange taken =
            ConstantRange::makeExactICmpRegion(predicate, constant).subtract(*offset);
        bool outside =
            taken.isSizeLargerThan(UINT64_C(1) << (std::min(taken.getBitWidth(), 64U) - 1));
        ConstantRange inside = outside ? taken.inverse() : taken;
        if (inside.isEmptySet() || inside.isFullSet() || inside.getLower().isZero() ||
            inside.getUpper().isZero() || (inside.isWrappedSet() && inside.isSignWrappedSet()))
            return nullptr;
        bool sign = inside.isWrappedSet();
        Value *low = builder.CreateICmp(sign ? CmpInst::ICMP_SGE : CmpInst::ICMP_UGE, value,
                                        builder.getInt(inside.getLower()));
        Value *high = builder.CreateICmp(sign ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, value,
                                         builder.getInt(inside.getUpper() - 1));
        Value *within = join(true, low, high);
        return outside ? builder.CreateNot(within) : within;
    }

    /* An equality of two variables, one of which the program had inverted or masked. */
    Value *difference(CmpInst::Predicate predicate, Value *left, const APInt &constant) {
        Value *first = nullptr;
        Value *second = nullptr;
        if (!ICmpInst::isEquality(predicate) || constant.getBitWidth() > 64 ||
            !match(left, m_Xor(m_Value(first), m_Value(second))) || isa<Constant>(second))
            return nullptr;
        return builder.CreateICmp(predicate, builder.CreateXor(first, constant), second);
    }

    /* An equality of 128 bits, as two that the hooks can take. */
    Value *halves(CmpInst::Predicate predicate, Value *left, Value *right) {
        if (!ICmpInst::isEquality(predicate) || !left->getType()->isIntegerTy(128))
            return nullptr;
        Value *junction = nullptr;
        for (bool upper : {false, true}) {
            Value *first = wordOfWide(builder, left, upper);
            Value *one = builder.CreateICmp(predicate, first, wordOfWide(builder, right, upper));
            junction = join(predicate == CmpInst::ICMP_EQ, junction, one);
        }
        return junction;
    }
};

/* Newer optimisers make one operation of `a < b ? -1 : a > b`. The back end computes it from the
 * same two compares. */
void spellThreeWayCompares([[maybe_unused]] Function &function) {
#if LLVM_VERSION_MAJOR >= 19
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
        auto *compare = dyn_cast<CmpIntrinsic>(&instruction);
        if (!compare || !compare->getType()->isIntegerTy())
            continue;
        IRBuilder<> builder(compare);
        auto holds = [&](CmpInst::Predicate predicate) {
            return builder.CreateZExt(
                builder.CreateICmp(predicate, compare->getLHS(), compare->getRHS()),
                compare->getType());
        };
        Value *greater = holds(compare->getGTPredicate());
        compare->replaceAllUsesWith(builder.CreateSub(greater, holds(compare->getLTPredicate())));
        compare->eraseFromParent();
    }
#endif
}

void spellConditions(Function &function) {
    SmallVector<WeakTrackingVH> replaced;
    for (Instruction &instruction : instructions(function)) {
        if (!instruction.getType()->isIntegerTy(1) ||
            instruction.hasMetadata(LLVMContext::MD_nosanitize))
            continue;
        Value *parts = nullptr;
        Value *vector = nullptr;
        uint64_t index = 0;
        if (auto *compare = dyn_cast<ICmpInst>(&instruction))
            parts = CompareSplitter(compare).split(compare->getPredicate(), compare->getOperand(0),
                                                   compare->getOperand(1));
        else if (match(&instruction, m_ExtractElt(m_Value(vector), m_ConstantInt(index))) &&
                 isa<CmpInst>(vector))
            parts = CompareSplitter(&instruction).lane(vector, index);
        if (parts) {
            instruction.replaceAllUsesWith(parts);
            replaced.emplace_back(&instruction);
        }
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

/* Peels one junction off a branch's condition. Returns the branch of the second term, if it has
 * one. */
ConditionalBranch *peel(ConditionalBranch &branch, const Junction &junction) {
    BasicBlock *block = branch.getParent();
    branch.setCondition(junction.first);
    if (junction.negates)
        branch.swapSuccessors();
    if (!junction.second)
        return nullptr;

    unsigned undecided = junction.conjunction ? 0 : 1;
    BasicBlock *rest =
        BasicBlock::Create(block->getContext(), "", block->getParent(), block->getNextNode());
    ConditionalBranch *second = IRBuilder<>(rest).CreateCondBr(
        junction.second, branch.getSuccessor(0), branch.getSuccessor(1));
    second->copyMetadata(branch);
    branch.getSuccessor(undecided)->replacePhiUsesWith(block, rest);
    for (PHINode &phi : branch.getSuccessor(1 - undecided)->phis())
        phi.addIncoming(phi.getIncomingValueForBlock(block), rest);
    branch.setSuccessor(undecided, rest);
    return second;
}

/* A term that was frozen as part of a whole may be poison alone, and no branch may depend on that.
 */
void freezeTerm(ConditionalBranch &branch) {
    if (isa<Instruction>(branch.getCondition()))
        branch.setCondition(IRBuilder<>(&branch).CreateFreeze(branch.getCondition()));
}

void unfuse(ConditionalBranch &branch, bool frozen, unsigned &terms,
            SmallVectorImpl<WeakTrackingVH> &unused) {
    for (;;) {
        Value *condition = branch.getCondition();
        Junction junction = asJunction(condition);
        if (!junction.first || (junction.second && ++terms > maxTerms))
            break;
        frozen |= isa<FreezeInst>(condition);
        unused.emplace_back(condition);
        if (ConditionalBranch *second = peel(branch, junction))
            unfuse(*second, frozen, terms, unused);
    }
    if (frozen)
        freezeTerm(branch);
}

} // namespace

Junction asJunction(Value *value) {
    Junction junction;
    Value *first = nullptr;
    Value *second = nullptr;
    if (!isa<Instruction>(value) || !value->getType()->isIntegerTy(1))
        return junction;
    junction.conjunction = match(value, m_LogicalAnd(m_Value(first), m_Value(second)));
    if (junction.conjunction || match(value, m_LogicalOr(m_Value(first), m_Value(second)))) {
        junction.first = first;
        junction.second = second;
        return junction;
    }
    junction.negates = match(value, m_Not(m_Value(first)));
    if (junction.negates || match(value, m_Freeze(m_Value(first))))
        junction.first = first;
    return junction;
}

bool isSanitizerCheck(const Instruction &terminator) {
    if (terminator.hasMetadata(LLVMContext::MD_nosanitize))
        return true;
    /* The optimiser may drop the mark, but the handler's call stays. */
    return any_of(successors(&terminator), [](const BasicBlock *successor) {
        for (const Instruction &instruction : *successor)
            if (const auto *call = dyn_cast<CallInst>(&instruction)) {
                StringRef name = call->getCalledOperand()->getName();
                return name.starts_with("__ubsan_handle_") || name == "llvm.ubsantrap";
            }
        return false;
    });
}

void splitConditions(Function &function) {
    removeUnreachableBlocks(function);
    /* MemorySanitizer excuses an undefined part of a fused test, but not a test of that part. */
    if (function.hasFnAttribute(Attribute::SanitizeMemory))
        return;
    spellThreeWayCompares(function);
    spellConditions(function);

    SmallVector<ConditionalBranch *> branches;
    for (BasicBlock &block : function) {
        auto *branch = asConditionalBranch(block.getTerminator());
        if (branch && branch->getSuccessor(0) != branch->getSuccessor(1) &&
            !isSanitizerCheck(*branch))
            branches.push_back(branch);
    }
    SmallVector<WeakTrackingVH> unused;
    for (ConditionalBranch *branch : branches) {
        unsigned terms = 1;
        unfuse(*branch, false, terms, unused);
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
}

} // namespace mirage
