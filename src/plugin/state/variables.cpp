#include "plugin/state/variables.h"

#include "abi/state/states.h"
#include "abi/variants.h"
#include "plugin/module/compat.h"
#include "plugin/module/hooks.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace mirage {
namespace {

/* These keep the cost in step with the code. */
constexpr unsigned maxVariableWrites = 256;
constexpr unsigned maxSliceValues = 32;
constexpr unsigned maxIndirections = 2;
/* The optimiser packs neighbouring members into short vectors. Longer ones are bulk data. */
constexpr unsigned maxStoredLanes = 4;
constexpr unsigned maxCarriedLanes = 2;

uint64_t joinHashes(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 32) + 1;
}

uint64_t hashOfFunction(const Function &function) {
    return xxh3_64bits(function.getName().split(MIRAGE_VARIANT_MARK).first);
}

bool isReportable(const Type *type) {
    return (type->isIntegerTy() && type->getIntegerBitWidth() <= 64) || type->isFloatTy() ||
           type->isDoubleTy() || (type->isPointerTy() && type->getPointerAddressSpace() == 0);
}

/* Whether `test` holds for any of the nearest values that `value` is computed from. */
template <typename Test> bool isComputedFrom(Value *value, Test test) {
    SmallVector<Value *, maxSliceValues> slice{value};
    for (unsigned i = 0; i < slice.size(); i++) {
        if (test(slice[i]))
            return true;
        if (auto *instruction = dyn_cast<Instruction>(slice[i]))
            for (Value *operand : instruction->operands())
                if (slice.size() < maxSliceValues && !isa<Constant, BasicBlock>(operand) &&
                    !is_contained(slice, operand))
                    slice.push_back(operand);
    }
    return false;
}

bool isChoiceOfConstants(Value *value) {
    if (auto *choice = dyn_cast<SelectInst>(value))
        return isa<Constant>(choice->getTrueValue()) && isa<Constant>(choice->getFalseValue());
    if (auto *phi = dyn_cast<PHINode>(value))
        return all_of(phi->incoming_values(), [](Value *one) { return isa<Constant>(one); });
    return isa<Constant>(value) && !isa<ConstantPointerNull, UndefValue>(value);
}

/* What a load or a store names. */
struct MemoryPlace {
    uint64_t owner = 0; /* a hash of the variable or the structure's type */
    uint64_t offset = 0;
    Value *root = nullptr;
    bool isNamed = false; /* a variable or a member, and not just what some pointer leads to */
    bool isElement = false;

    bool isSameAs(const MemoryPlace &other) const {
        return owner == other.owner && (offset == other.offset || isElement);
    }
};

class VariableFinder {
public:
    explicit VariableFinder(Function &searched)
        : function(searched), layout(searched.getParent()->getDataLayout()),
          name(hashOfFunction(searched)) {}

    std::vector<VariableWrite> find() {
        for (BasicBlock &block : function)
            for (Instruction &instruction : block)
                if (isa<AllocaInst, PHINode, CallBase>(instruction))
                    ordinals.try_emplace(&instruction, ordinals.size());
        findCarried();
        for (BasicBlock &block : function) {
            nextPlace();
            for (Instruction &instruction : block) {
                if (auto *store = dyn_cast<StoreInst>(&instruction))
                    visitStore(*store);
                else if (auto *call = dyn_cast<CallBase>(&instruction))
                    visitCall(*call);
            }
        }
        return std::move(writes);
    }

private:
    Function &function;
    const DataLayout &layout;
    uint64_t name;
    uint32_t place = 0;
    DenseMap<const Value *, unsigned> ordinals;
    std::vector<VariableWrite> writes;

    void nextPlace() { place = joinHashes(name, place); }
    uint64_t hashOfLocal(const Value &value) { return joinHashes(name, ordinals.lookup(&value)); }

    void add(uint64_t owner, uint64_t offset, VariableWrite write, unsigned maxLanes = 0) {
        Type *type = write.value->getType();
        auto *vector = dyn_cast<FixedVectorType>(type);
        unsigned lanes = vector ? vector->getNumElements() : 1;
        if (!isReportable(type->getScalarType()) || (type->isVectorTy() && lanes > maxLanes))
            return;
        uint64_t stride = layout.getTypeStoreSize(type->getScalarType());
        uint32_t flags = write.variable;
        for (unsigned lane = 0; lane < lanes && writes.size() < maxVariableWrites; lane++) {
            write.variable = flags | joinHashes(owner, offset + lane * stride) % MIRAGE_PASS_COUNT;
            write.place = place;
            write.lane = vector ? static_cast<int>(lane) : -1;
            writes.push_back(write);
        }
    }

    void findCarried() {
        SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
        FindFunctionBackedges(function, edges);
        DenseMap<const BasicBlock *, SmallVector<BasicBlock *, 1>> latches;
        for (auto [from, to] : edges)
            latches[to].push_back(const_cast<BasicBlock *>(from));
        for (BasicBlock &header : function) {
            auto found = latches.find(&header);
            if (found == latches.end())
                continue;
            nextPlace();
            for (PHINode &phi : header.phis())
                visitCarried(phi, found->second);
        }
    }

    /* A loop that tests at its end never brings the values of its last pass to its header. */
    void visitCarried(PHINode &phi, ArrayRef<BasicBlock *> latches) {
        Value *next = phi.getIncomingValueForBlock(latches.front());
        auto *step = dyn_cast<GEPOperator>(next);
        bool countsPasses =
            (match(next, m_Add(m_Specific(&phi), m_Constant())) ||
             (step && step->getPointerOperand() == &phi && step->hasAllConstantIndices())) &&
            (latches.size() == 1 || phi.getNumIncomingValues() == 2);
        bool isPointer = phi.getType()->isPointerTy();
        if (countsPasses && !phi.getType()->isIntegerTy())
            return;
        VariableWrite write{countsPasses ? MIRAGE_PASS_COUNT : 0, 0, &phi, &phi};
        if (latches.size() == 1 && next != latches.front()->getTerminator()) {
            write.before = latches.front()->getTerminator();
            write.value = next;
        }
        /* A buffer's own address may differ from run to run. */
        if (isPointer && phi.getNumIncomingValues() == 2 && latches.size() == 1 &&
            !isa<LoadInst, CallBase>(next))
            write.base = phi.getIncomingValue(phi.getIncomingBlock(0) == latches.front());
        add(hashOfLocal(phi), 0, write, maxCarriedLanes);
    }

    /* A member is one variable in every function, so it goes by its structure's type. */
    bool nameMember(const Instruction &access, Value *address, MemoryPlace &found) {
        const MDNode *tag = access.getMetadata(LLVMContext::MD_tbaa);
        if (tag && tag->getNumOperands() >= 3 && tag->getOperand(0) != tag->getOperand(1)) {
            const auto *type = dyn_cast<MDNode>(tag->getOperand(0));
            const auto *text = type ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
            const auto *offset = mdconst::dyn_extract<ConstantInt>(tag->getOperand(2));
            if (text && offset) {
                found.owner = xxh3_64bits(text->getString());
                found.offset = offset->getZExtValue();
                return true;
            }
        }
        auto *member = dyn_cast<GEPOperator>(address);
        auto *type = member ? dyn_cast<StructType>(member->getSourceElementType()) : nullptr;
        APInt offset(64, 0);
        if (!type || !type->hasName() || !member->accumulateConstantOffset(layout, offset))
            return false;
        found.owner = xxh3_64bits(type->getName());
        found.offset = offset.getZExtValue();
        return true;
    }

    MemoryPlace placeOf(Instruction &access, unsigned depth = 0) {
        Value *address = getLoadStorePointerOperand(&access);
        MemoryPlace found;
        for (found.root = address; auto *step = dyn_cast<GEPOperator>(found.root);
             found.root = step->getPointerOperand()) {
            APInt offset(64, 0);
            if (step->getPointerAddressSpace() == 0 &&
                step->accumulateConstantOffset(layout, offset))
                found.offset += offset.getZExtValue();
            else
                found.isElement = true;
        }
        found.isNamed = true;
        if (isa<GlobalValue>(found.root)) {
            found.owner = xxh3_64bits(found.root->getName());
        } else if (!nameMember(access, address, found)) {
            found.isNamed = isa<AllocaInst>(found.root);
            found.owner = hashOfRoot(*found.root, depth);
        }
        return found;
    }

    uint64_t hashOfRoot(Value &root, unsigned depth) {
        if (auto *argument = dyn_cast<Argument>(&root))
            return joinHashes(~name, argument->getArgNo());
        auto *load = dyn_cast<LoadInst>(&root);
        if (!load || depth == maxIndirections)
            return hashOfLocal(root);
        MemoryPlace holder = placeOf(*load, depth + 1);
        return joinHashes(holder.owner, ~holder.offset);
    }

    /* What is only copied into an array or through a pointer is data. */
    void visitStore(StoreInst &store) {
        Value *value = store.getValueOperand();
        if (store.hasMetadata(LLVMContext::MD_nosanitize) || store.getPointerAddressSpace() != 0 ||
            writes.size() == maxVariableWrites)
            return;
        MemoryPlace target = placeOf(store);
        auto readsTarget = [&](Value *source) {
            auto *load = dyn_cast<LoadInst>(source);
            return load && target.isSameAs(placeOf(*load));
        };
        bool isPlain =
            target.isNamed && !target.isElement && !value->getType()->isPtrOrPtrVectorTy();
        if (!isPlain && !isChoiceOfConstants(value) && !isComputedFrom(value, readsTarget))
            return;
        VariableWrite write{0, 0, &store, value};
        if (target.isElement) {
            write.element = store.getPointerOperand();
            write.base = target.root;
        }
        add(target.owner, target.offset, write, target.isElement ? 0 : maxStoredLanes);
    }

    /* A state may be the function that is called next, or the argument of a recursion. */
    void visitCall(CallBase &call) {
        if (isa<IntrinsicInst>(call) || call.isInlineAsm())
            return;
        nextPlace();
        const Function *callee = call.getCalledFunction();
        if (call.isIndirectCall())
            add(hashOfLocal(call), 0, {0, 0, &call, call.getCalledOperand()});
        if (callee && !callee->isDeclaration() && !callee->doesNotRecurse()) {
            uint64_t owner = hashOfFunction(*callee);
            for (Use &argument : call.args())
                if (argument->getType()->isIntegerTy() && !isa<Constant>(argument) &&
                    (owner == name || isStepFromArgument(argument)))
                    add(~owner, argument.getOperandNo(), {0, 0, &call, argument.get()});
        }
        nextPlace();
    }

    static bool isStepFromArgument(Value *value) {
        auto *step = dyn_cast<BinaryOperator>(value);
        return step && isa<Argument>(step->getOperand(0)) &&
               (step->getOpcode() == Instruction::Add || step->getOpcode() == Instruction::Sub) &&
               match(step->getOperand(1), m_CombineOr(m_One(), m_AllOnes()));
    }
};

Value *reportedValue(IRBuilderBase &builder, const VariableWrite &write) {
    Value *value = write.value;
    if (write.lane >= 0)
        value = builder.CreateExtractElement(value, write.lane);
    if (value->getType()->isFloatingPointTy())
        return builder.CreateFPToSI(value, builder.getInt64Ty());
    if (value->getType()->isPointerTy())
        return builder.CreateSub(asWord(builder, value),
                                 asWord(builder, write.element ? nullptr : write.base));
    return builder.CreateIntCast(value, builder.getInt64Ty(), !value->getType()->isIntegerTy(1));
}

} // namespace

std::vector<VariableWrite> findVariableWrites(Function &function) {
    return VariableFinder(function).find();
}

void reportVariableWrites(ArrayRef<VariableWrite> writes) {
    /* From the end, so that splitting a long block moves no instruction twice. */
    for (const VariableWrite &write : reverse(writes)) {
        Instruction *before = isa<PHINode>(write.before)
                                  ? &*write.before->getParent()->getFirstInsertionPt()
                                  : write.before;
        Module &module = *before->getModule();
        IRBuilder<> builder(before);
        Constant *table = module.getOrInsertGlobal(MIRAGE_WATCHED_SYMBOL, builder.getPtrTy(), [&] {
            return new GlobalVariable(module, builder.getPtrTy(), false,
                                      GlobalValue::ExternalWeakLinkage, nullptr,
                                      MIRAGE_WATCHED_SYMBOL);
        });
        Value *address = builder.CreatePtrAdd(builder.CreateLoad(builder.getPtrTy(), table),
                                              builder.getInt64(write.variable));
        Instruction *end = SplitBlockAndInsertIfThen(
            builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), address)),
            before->getIterator(), false, unlikelyWeights(before->getContext()));
        end->getParent()->moveAfter(&end->getFunction()->back());
        builder.SetInsertPoint(end);
        Value *element = builder.getInt64(0);
        if (write.element)
            element = builder.CreateAdd(
                builder.CreateSub(asWord(builder, write.element), asWord(builder, write.base)),
                builder.getInt64(UINT32_MAX));
        callHook(builder, MIRAGE_VARIABLE_HOOK, builder.getVoidTy(),
                 {builder.getInt32(write.variable), builder.getInt32(write.place), element,
                  builder.CreateFreeze(reportedValue(builder, write))});
    }
}

} // namespace mirage
