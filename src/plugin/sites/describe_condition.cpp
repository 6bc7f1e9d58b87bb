#include "plugin/sites/describe_condition.h"

#include "abi/taint.h"
#include "plugin/module/source_files.h"
#include "plugin/sites/cxx_compares.h"
#include "plugin/sites/scanf_formats.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>

using namespace llvm;

namespace mirage {
namespace {

constexpr int none = -1;

/* A function that compares memory, and which of its arguments are what. The left is the first. */
struct Comparer {
    StringLiteral name;
    uint8_t predicate;
    int right, leftLimit, rightLimit;
};

constexpr Comparer comparers[] = {
    {"memcmp", 0, 1, 2, 2},
    {"bcmp", 0, 1, 2, 2},
    {"strcmp", MIRAGE_STRINGS, 1, none, none},
    {"strcoll", MIRAGE_STRINGS, 1, none, none},
    {"strncmp", MIRAGE_STRINGS, 1, 2, 2},
    {"strcasecmp", MIRAGE_STRINGS | MIRAGE_FOLD_CASE, 1, none, none},
    {"strncasecmp", MIRAGE_STRINGS | MIRAGE_FOLD_CASE, 1, 2, 2},
    {"strstr", MIRAGE_STRINGS | MIRAGE_SEARCH, 1, none, none},
    {"strcasestr", MIRAGE_STRINGS | MIRAGE_SEARCH | MIRAGE_FOLD_CASE, 1, none, none},
    {"memmem", MIRAGE_SEARCH, 2, 1, 3},
};

const Comparer *comparerOf(const Value *value) {
    const auto *call = dyn_cast<CallBase>(value);
    if (!call || !call->getCalledFunction() || call->isMustTailCall() ||
        !call->getType()->isIntOrPtrTy())
        return nullptr;
    auto has = [&](int index, Type::TypeID type) {
        return index == none || (static_cast<unsigned>(index) < call->arg_size() &&
                                 call->getArgOperand(index)->getType()->getTypeID() == type);
    };
    for (const Comparer &comparer : comparers)
        if (comparer.name == call->getCalledFunction()->getName() && has(0, Type::PointerTyID) &&
            has(comparer.right, Type::PointerTyID) && has(comparer.leftLimit, Type::IntegerTyID) &&
            has(comparer.rightLimit, Type::IntegerTyID))
            return &comparer;
    return nullptr;
}

/* The call whose result `value` tests against zero, if it compares memory. */
CallBase *testedCall(const Value *value) {
    const auto *compare = dyn_cast<ICmpInst>(value);
    if (!compare || !compare->isEquality() || !comparerOf(compare->getOperand(0)))
        return nullptr;
    const auto *zero = dyn_cast<Constant>(compare->getOperand(1));
    return zero && zero->isNullValue() ? cast<CallBase>(compare->getOperand(0)) : nullptr;
}

void describeMemory(IrSite &site, CallBase &call, const ICmpInst &test) {
    const Comparer &comparer = *comparerOf(&call);
    auto argument = [&](int index) { return index == none ? nullptr : call.getArgOperand(index); };
    bool searches = comparer.predicate & MIRAGE_SEARCH;
    bool strings = comparer.predicate & MIRAGE_STRINGS;
    Value *left = argument(0);
    Value *right = argument(comparer.right);
    if (!searches && !getConstantStringInfo(right, site.token, strings) &&
        getConstantStringInfo(left, site.token, strings))
        std::swap(left, right);

    site.record.kind = MIRAGE_SITE_MEMORY;
    site.record.predicate = comparer.predicate;
    site.left = left;
    site.right = right;
    site.leftLimit = argument(comparer.leftLimit);
    site.rightLimit = argument(comparer.rightLimit);
    site.evaluation = &call;
    site.inverted = (test.getPredicate() == CmpInst::ICMP_EQ) == searches;
    if (getConstantStringInfo(right, site.token, strings)) {
        auto *limit = dyn_cast_or_null<ConstantInt>(site.rightLimit);
        site.token = site.token.take_front(limit ? limit->getLimitedValue(MIRAGE_MAX_OPERAND)
                                                 : MIRAGE_MAX_OPERAND);
        site.record.size = site.token.size();
        site.record.flags |= MIRAGE_SITE_CONSTANT;
    } else if (!searches) {
        site.record.flags |= MIRAGE_SITE_FORCIBLE;
    }
}

uint8_t relations(CmpInst::Predicate predicate) {
    static_assert(
        CmpInst::FCMP_OEQ == int{MIRAGE_EQUAL} && CmpInst::FCMP_OGT == int{MIRAGE_GREATER} &&
        CmpInst::FCMP_OLT == int{MIRAGE_LESS} && CmpInst::FCMP_UNO == int{MIRAGE_UNORDERED});
    if (CmpInst::isFPPredicate(predicate))
        return predicate;
    if (predicate == CmpInst::ICMP_NE)
        return MIRAGE_LESS | MIRAGE_GREATER;
    return (CmpInst::isTrueWhenEqual(predicate) ? MIRAGE_EQUAL : 0) |
           (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate) ? MIRAGE_GREATER : 0) |
           (ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate) ? MIRAGE_LESS : 0) |
           (CmpInst::isSigned(predicate) ? MIRAGE_SIGNED : 0);
}

/* The width of a type that the hooks can take, or else 0. */
unsigned bitsOf(const Type *type) {
    if (type->isPointerTy())
        return 64;
    bool scalar = type->isIntegerTy() || type->isFloatTy() || type->isDoubleTy();
    return scalar && type->getScalarSizeInBits() <= 64 ? type->getScalarSizeInBits() : 0;
}

/* What one search for a total has spent. The limits keep its cost from growing with the code. */
struct TotalSearch {
    unsigned steps = 0; /* from a value to its operands */
    unsigned looks = 0; /* at a variable's users and a callee's blocks */

    template <typename Range, typename Test> bool findsAny(Range &&range, Test test) {
        constexpr unsigned maxLooks = 1024;
        for (const auto &item : range) {
            if (++looks > maxLooks)
                break;
            if (test(item))
                return true;
        }
        return false;
    }
};

/* Whether a value may be a running total. A checksum that includes its own field is compared with a
 * constant, but making every compare with a constant forcible would bloat two variants. */
bool isTotal(const Value *value, TotalSearch &search, unsigned depth = 0, bool joined = false) {
    constexpr unsigned maxSteps = 128;
    constexpr unsigned maxDepth = 6;
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || depth > maxDepth || ++search.steps > maxSteps)
        return false;
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(instruction))
        return intrinsic->getIntrinsicID() == Intrinsic::vector_reduce_add ||
               intrinsic->getIntrinsicID() == Intrinsic::vector_reduce_xor;
    if (const auto *call = dyn_cast<CallBase>(instruction))
        return depth < 2 && call->getCalledFunction() &&
               search.findsAny(
                   reverse(*call->getCalledFunction()),
                   [&](const BasicBlock &block) {
                       const auto *exit = dyn_cast<ReturnInst>(block.getTerminator());
                       return exit && exit->getReturnValue() &&
                              isTotal(exit->getReturnValue(), search, 2);
                   });
    /* Unoptimised code keeps the total in a variable. */
    if (const auto *load = dyn_cast<LoadInst>(instruction))
        return isa<AllocaInst>(load->getPointerOperand()) &&
               search.findsAny(load->getPointerOperand()->users(), [&](const User *user) {
                   return isa<StoreInst>(user) &&
                          isTotal(user->getOperand(0), search, depth + 1, true);
               });
    bool adds = instruction->getOpcode() == Instruction::Add ||
                instruction->getOpcode() == Instruction::Xor;
    if (adds && joined && !isa<Constant>(instruction->getOperand(1)))
        return true;
    joined |= isa<PHINode>(instruction);
    return isa<PHINode, CastInst, BinaryOperator>(instruction) &&
           any_of(instruction->operands(), [&](const Value *operand) {
               return isTotal(operand, search, depth + 1, joined);
           });
}

void describeCompare(IrSite &site, CmpInst::Predicate predicate, Value *left, Value *right) {
    if (isa<Constant>(left)) {
        std::swap(left, right);
        predicate = CmpInst::getSwappedPredicate(predicate);
    }
    site.record.kind = CmpInst::isFPPredicate(predicate) ? MIRAGE_SITE_FLOAT : MIRAGE_SITE_INTEGER;
    site.record.predicate = relations(predicate);
    site.record.size = bitsOf(left->getType());
    site.left = left;
    site.right = right;
    if (auto *integer = dyn_cast<ConstantInt>(right))
        site.constants.push_back(integer->getZExtValue());
    else if (auto *real = dyn_cast<ConstantFP>(right))
        site.constants.push_back(real->getValueAPF().bitcastToAPInt().getZExtValue());
    TotalSearch search;
    if (ICmpInst::isEquality(predicate) && left->getType()->isIntegerTy() &&
        site.record.size >= 8 && (site.constants.empty() || isTotal(left, search)))
        site.record.flags |= MIRAGE_SITE_FORCIBLE;
    if (!site.constants.empty())
        site.record.flags |= MIRAGE_SITE_CONSTANT;
    if (right->getType()->isPointerTy() && isa<Constant>(right))
        site.record.flags |= MIRAGE_SITE_ADDRESS;
}

void describeValue(IrSite &site, Value *condition) {
    auto *compare = dyn_cast<CmpInst>(condition);
    if (compare && bitsOf(compare->getOperand(0)->getType()))
        describeCompare(site, compare->getPredicate(), compare->getOperand(0),
                        compare->getOperand(1));
    else
        describeCompare(site, CmpInst::ICMP_NE, condition,
                        ConstantInt::getFalse(condition->getContext()));
}

} // namespace

IrSite describe(Value *condition, Instruction &probe) {
    IrSite site;
    site.record.outcomes = 2;
    site.probe = site.evaluation = &probe;
    site.location = probe.getDebugLoc();
    while (auto *frozen = dyn_cast<FreezeInst>(condition))
        condition = frozen->getOperand(0);
    site.condition = condition;

    auto *compare = dyn_cast<CmpInst>(condition);
    if (CallBase *call = testedCall(condition))
        describeMemory(site, *call, *cast<ICmpInst>(condition));
    else if (!describeCxxTest(site, condition))
        describeValue(site, condition);
    if (compare && compare->getDebugLoc() && compare->getDebugLoc().getLine())
        site.location = compare->getDebugLoc();
    site.location = ownLocation(site.location);
    return site;
}

IrSite describeSwitch(SwitchInst &terminator) {
    IrSite site;
    site.record.kind = MIRAGE_SITE_SWITCH;
    site.record.predicate = MIRAGE_EQUAL;
    site.record.size = bitsOf(terminator.getCondition()->getType());
    site.record.outcomes = terminator.getNumCases() + 1;
    for (const auto &option : terminator.cases())
        site.constants.push_back(option.getCaseValue()->getZExtValue());
    sort(site.constants);
    site.left = terminator.getCondition();
    site.probe = site.evaluation = &terminator;
    site.location = ownLocation(terminator.getDebugLoc());
    site.steers = true;
    return site;
}

std::optional<IrSite> describeScan(Instruction &instruction) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call || call->isMustTailCall() || !call->getType()->isIntegerTy(32))
        return std::nullopt;
    StringRef name = call->getCalledOperand()->getName();
    if (name.starts_with("__isoc"))
        name = name.rsplit('_').second;
    unsigned index = name == "scanf" ? 0 : 1;
    StringRef format;
    if ((name != "scanf" && name != "fscanf" && name != "sscanf") || call->arg_size() <= index ||
        !call->getArgOperand(0)->getType()->isPointerTy() ||
        !getConstantStringInfo(call->getArgOperand(index), format))
        return std::nullopt;
    ScanfSample sample = scanfSample(format);
    if (!sample.assignments || sample.text.size() > MIRAGE_MAX_OPERAND)
        return std::nullopt;

    IrSite site;
    site.probe = call->getNextNode();
    IRBuilder<> builder(site.probe);
    GlobalVariable *text = builder.CreateGlobalString(sample.text, "mirage.specimen");
    getConstantStringInfo(text, site.token);
    site.record.kind = MIRAGE_SITE_MEMORY;
    site.record.predicate = MIRAGE_STRINGS;
    site.record.outcomes = 2;
    site.record.size = site.token.size();
    site.record.flags = MIRAGE_SITE_CONSTANT;
    site.left = name == "sscanf" ? call->getArgOperand(0) : text;
    site.right = text;
    site.leftLimit = site.rightLimit = builder.getInt64(site.token.size());
    site.evaluation = call;
    site.location = call->getDebugLoc();
    site.condition = builder.CreateICmpEQ(call, builder.getInt32(sample.assignments));
    site.sample = true;
    return site;
}

void exposeComparers(Function &function) {
    SmallVector<CallInst *> calls;
    for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallInst>(&instruction);
            call && call->isIndirectCall() && !call->isMustTailCall())
            calls.push_back(call);
    for (const Comparer &comparer : comparers) {
        Function *callee = function.getParent()->getFunction(comparer.name);
        std::optional<bool> isTaken;
        for (CallInst *call : calls) {
            if (!callee || !callee->isDeclaration() ||
                call->getFunctionType() != callee->getFunctionType())
                continue;
            isTaken = isTaken ? *isTaken : callee->hasAddressTaken();
            if (*isTaken)
                promoteCallWithIfThenElse(*call, callee);
        }
    }
}

bool isUntestedCompare(const Instruction &instruction) {
    return comparerOf(&instruction) && none_of(instruction.users(), testedCall);
}

} // namespace mirage
