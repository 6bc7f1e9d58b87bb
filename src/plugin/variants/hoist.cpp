#include "plugin/variants/hoist.h"

#include "plugin/module/compat.h"
#include "plugin/module/hooks.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

/* These four trade the reach of a hoist for compile time and code size. */
constexpr unsigned maxLevels = 512;
constexpr unsigned maxSlice = 24;
constexpr unsigned maxSliceDepth = 16;
constexpr unsigned maxMemorySteps = 64;
/* Every pass through a block pays for all that was hoisted into it, so an interpreter's dispatch
 * must not collect the conditions of all its cases. The others settle for a nearer dominator. */
constexpr unsigned maxHoistsPerBlock = 32;

bool isStrlen(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call && call->getCalledOperand()->getName() == "strlen" && call->arg_size() == 1 &&
           call->getArgOperand(0)->getType()->isPointerTy() && call->getType()->isIntegerTy(64);
}

/* Promises about other pointers hold only where the program made them. */
bool neverFaults(const LoadInst &load) {
    const Value *pointer = load.getPointerOperand();
    return isa<AllocaInst, GlobalVariable>(pointer->stripInBoundsConstantOffsets()) &&
           isDereferenceablePointer(pointer, load.getType(), layoutOf(load));
}

bool canPeek(const LoadInst &load) {
    Type *type = load.getType();
    unsigned bits = type->isPointerTy() ? 64 : type->getPrimitiveSizeInBits().getKnownMinValue();
    return load.getPointerAddressSpace() == 0 && bits >= 8 && bits <= 64 && isPowerOf2_32(bits);
}

/* Arithmetic on floats raises flags that the program may read, or has turned into signals. */
bool computesWithFloats(const Instruction &instruction) {
    auto isFloat = [](const Value *value) { return value->getType()->isFPOrFPVectorTy(); };
    return !isa<LoadInst, BitCastInst, SelectInst, FreezeInst, UnaryOperator>(instruction) &&
           (isFloat(&instruction) || any_of(instruction.operands(), isFloat));
}

bool canCopy(const Instruction &instruction) {
    if (computesWithFloats(instruction))
        return false;
    if (const auto *load = dyn_cast<LoadInst>(&instruction))
        return load->isSimple() && (canPeek(*load) || neverFaults(*load));
    if (const auto *call = dyn_cast<CallInst>(&instruction)) {
        if (isa<IntrinsicInst>(call))
            return isSafeToSpeculativelyExecute(call);
        /* These return the tables behind `isdigit` and `tolower`. */
        return isStrlen(*call) ||
               (call->arg_empty() && call->getCalledOperand()->getName().starts_with("__ctype_"));
    }
    if (instruction.isIntDivRem())
        return instruction.getType()->isIntegerTy();
    return isa<BinaryOperator, UnaryOperator, CastInst, GetElementPtrInst, CmpInst, SelectInst,
               FreezeInst, ExtractValueInst, ShuffleVectorInst>(instruction) ||
           (isa<ExtractElementInst>(instruction) && isa<Constant>(instruction.getOperand(1)));
}

/* Works in levels of the dominator tree: all that a site depends on lies on its path to the root,
 * so a level names a block. A value "is at" the least level at whose end it can be computed. */
class HoistPlanner {
public:
    HoistPlanner(Function &function, FunctionAnalysisManager &analyses, bool isDeep)
        : dominators(analyses.getResult<DominatorTreeAnalysis>(function)),
          followers(isDeep ? &analyses.getResult<PostDominatorTreeAnalysis>(function) : nullptr),
          loops(analyses.getResult<LoopAnalysis>(function)),
          memory(analyses.getResult<MemorySSAAnalysis>(function).getMSSA()),
          aliases(analyses.getResult<AAManager>(function)) {}

    Hoist plan(const IrSite &site) {
        Hoist hoist;
        BasicBlock *home = site.evaluation->getParent();
        const Loop *loop = loops.getLoopFor(home);
        hoist.inLoop = loop != nullptr;
        if (!site.scorable() || !dominators.isReachableFromEntry(home))
            return hoist;

        Operands operands = site.operands();
        SmallVector<Value *, 4> roots{operands.left, operands.right, operands.leftLimit,
                                      operands.rightLimit};
        erase(roots, nullptr);
        unsigned least = std::max(dominators[home]->getLevel(), maxLevels) - maxLevels;
        for (Value *root : roots) {
            least = std::max(least, levelOf(root, 0));
            if (site.record.kind == MIRAGE_SITE_MEMORY && root->getType()->isPointerTy())
                least = std::max(least,
                                 levelOfMemory(*site.evaluation, MemoryLocation::getAfter(root)));
        }

        DomTreeNode *farthest = nullptr;
        for (DomTreeNode *node = dominators[home]->getIDom();
             node && node->getLevel() >= least && (!loop || loop->contains(node->getBlock()));
             node = node->getIDom())
            if (loops.getLoopFor(node->getBlock()) == loop && crowd[node] < maxHoistsPerBlock)
                farthest = node;
        /* Such a copy pays only if a call on the way never returns. */
        if (farthest && followers && followers->dominates(home, farthest->getBlock()))
            return hoist;
        if (!farthest || !all_of(roots, [&](Value *root) {
                return collect(root, farthest->getLevel(), hoist.slice);
            }))
            return hoist;
        crowd[farthest]++;
        hoist.destination = farthest->getBlock()->getTerminator();
        return hoist;
    }

private:
    DominatorTree &dominators;
    PostDominatorTree *followers; /* only of a deep function */
    LoopInfo &loops;
    MemorySSA &memory;
    BatchAAResults aliases;
    DenseMap<const Value *, unsigned> levels;
    DenseMap<const DomTreeNode *, unsigned> crowd;

    /* Copies go before the terminator, so what a terminator does is seen one level further down. */
    unsigned levelAfter(const Instruction &instruction) const {
        return dominators[instruction.getParent()]->getLevel() +
               (instruction.isTerminator() ? 1 : 0);
    }

    unsigned levelOf(Value *value, unsigned depth) {
        auto *instruction = dyn_cast<Instruction>(value);
        if (!instruction)
            return 0;
        if (auto known = levels.find(value); known != levels.end())
            return known->second;
        unsigned level = levelAfter(*instruction);
        if (depth < maxSliceDepth && canCopy(*instruction)) {
            unsigned needed = 0;
            for (Value *operand : instruction->operands())
                needed = std::max(needed, levelOf(operand, depth + 1));
            if (auto *load = dyn_cast<LoadInst>(instruction))
                needed = std::max(needed, levelOfMemory(*load, MemoryLocation::get(load)));
            else if (isStrlen(*instruction))
                needed = std::max(
                    needed, levelOfMemory(*instruction,
                                          MemoryLocation::getAfter(instruction->getOperand(0))));
            level = std::min(level, needed);
        }
        return levels[value] = level;
    }

    /* A wrong hoist costs only a wasted transplant, so a store to another object is passed even if
     * the two may overlap. */
    bool overwrites(const MemoryDef &definition, const MemoryLocation &location) {
        const Instruction *writer = definition.getMemoryInst();
        if (!isModSet(aliases.getModRefInfo(writer, location)))
            return false;
        std::optional<MemoryLocation> written;
        if (const auto *store = dyn_cast<StoreInst>(writer))
            written = MemoryLocation::get(store);
        else if (const auto *transfer = dyn_cast<MemIntrinsic>(writer))
            written = MemoryLocation::getForDest(transfer);
        return !written || aliases.alias(*written, location) != AliasResult::MayAlias ||
               getUnderlyingObject(written->Ptr) == getUnderlyingObject(location.Ptr);
    }

    /* The state of memory above a join, or null if a path into the join overwrites `location`. */
    MemoryAccess *above(MemoryPhi &join, const MemoryLocation &location, unsigned &steps) {
        MemoryAccess *top = nullptr;
        SmallPtrSet<MemoryAccess *, 16> seen{&join};
        SmallVector<Value *> pending(join.incoming_values());
        while (!pending.empty()) {
            auto *access = cast<MemoryAccess>(pending.pop_back_val());
            if (!seen.insert(access).second)
                continue;
            if (dominators.properlyDominates(access->getBlock(), join.getBlock())) {
                top = access;
                continue;
            }
            auto *definition = dyn_cast<MemoryDef>(access);
            if (++steps > maxMemorySteps || (definition && overwrites(*definition, location)))
                return nullptr;
            if (definition)
                pending.push_back(definition->getDefiningAccess());
            else
                append_range(pending, cast<MemoryPhi>(access)->incoming_values());
        }
        return top;
    }

    unsigned levelOfMemory(const Instruction &reader, const MemoryLocation &location) {
        MemoryUseOrDef *use = memory.getMemoryAccess(&reader);
        if (!use || isNoModRef(aliases.getModRefInfoMask(location)))
            return 0;
        unsigned steps = 0;
        MemoryAccess *access = use->getDefiningAccess();
        while (!memory.isLiveOnEntryDef(access)) {
            if (auto *definition = dyn_cast<MemoryDef>(access)) {
                if (++steps > maxMemorySteps || overwrites(*definition, location))
                    return levelAfter(*definition->getMemoryInst());
                access = definition->getDefiningAccess();
            } else if (MemoryAccess *top = above(*cast<MemoryPhi>(access), location, steps)) {
                access = top;
            } else {
                return dominators[access->getBlock()]->getLevel();
            }
        }
        return 0;
    }

    /* Adds what `value` needs and `level` lacks to the slice. Fails if that grows too long. */
    bool collect(Value *value, unsigned level, SmallVectorImpl<Instruction *> &slice) const {
        auto *instruction = dyn_cast<Instruction>(value);
        if (!instruction || levelAfter(*instruction) <= level || is_contained(slice, instruction))
            return true;
        for (Value *operand : instruction->operands())
            if (!collect(operand, level, slice))
                return false;
        slice.push_back(instruction);
        return slice.size() <= maxSlice;
    }
};

Value *peek(IRBuilderBase &builder, Type *type, Value *address) {
    unsigned bits = type->isPointerTy() ? 64 : type->getPrimitiveSizeInBits().getKnownMinValue();
    Value *word = callHook(builder, peekLoadHook, builder.getInt64Ty(),
                           {address, builder.getInt32(bits / 8)});
    return builder.CreateBitOrPointerCast(builder.CreateTrunc(word, builder.getIntNTy(bits)), type);
}

/* Divides by 1 in place of 0, and of -1, which overflows a signed division. */
Value *safeDivisor(IRBuilderBase &builder, Value *divisor) {
    Value *one = ConstantInt::get(divisor->getType(), 1);
    if (!isa<Constant>(divisor))
        divisor = builder.CreateFreeze(divisor);
    return builder.CreateSelect(builder.CreateICmpULE(builder.CreateAdd(divisor, one), one), one,
                                divisor);
}

} // namespace

std::vector<Hoist> planHoists(Function &function, ArrayRef<IrSite> sites,
                              FunctionAnalysisManager &analyses, bool isDeep) {
    std::vector<Hoist> hoists;
    {
        HoistPlanner planner(function, analyses, isDeep);
        for (const IrSite &site : sites)
            hoists.push_back(planner.plan(site));
    }
    analyses.clear(function, function.getName());
    return hoists;
}

Operands copySlice(const IrSite &site, const Hoist &hoist, Instruction *before) {
    IRBuilder<> builder(before);
    SmallDenseMap<Value *, Value *, 16> copies;
    auto copied = [&](Value *value) {
        Value *copy = copies.lookup(value);
        return copy ? copy : value;
    };
    for (Instruction *original : hoist.slice) {
        auto *load = dyn_cast<LoadInst>(original);
        Value *result = nullptr;
        if (load && !neverFaults(*load)) {
            result = peek(builder, load->getType(), copied(load->getPointerOperand()));
        } else if (isStrlen(*original)) {
            result = callHook(builder, peekStrlenHook, builder.getInt64Ty(),
                              copied(original->getOperand(0)));
        } else {
            Instruction *copy = original->clone();
            for (Use &operand : copy->operands())
                operand = copied(operand);
            if (copy->isIntDivRem())
                copy->setOperand(1, safeDivisor(builder, copy->getOperand(1)));
            dropPoisonAnnotations(*copy);
            copy->dropUBImplyingAttrsAndUnknownMetadata();
            result = builder.Insert(copy);
        }
        copies[original] = result;
    }
    return {copied(site.left), copied(site.right), copied(site.leftLimit), copied(site.rightLimit)};
}

} // namespace mirage
