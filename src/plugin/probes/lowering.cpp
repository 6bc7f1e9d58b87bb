#include "plugin/probes/lowering.h"

#include "plugin/module/compat.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <optional>

using namespace llvm;

namespace mirage {
namespace {

/* The back end tests fewer cases one after the other, and reaches the default once. */
constexpr unsigned minTableCases = 4;
/* The back end's own limit on the entries of a table, for each case. */
constexpr uint64_t maxEntriesPerCase = 10;
/* Up to this size a table costs less than a hash, however few its cases. */
constexpr uint64_t smallTable = 256;
constexpr unsigned hashAttempts = 4096;
/* The back end searches all of a function's tables for each of its blocks. Past this many entries
 * for defaults, further switches are left to it. Their outcomes have probes all the same. */
constexpr size_t maxDefaultEntries = 1U << 16;

void markUnpredictable(Value *value) {
    if (auto *select = dyn_cast<SelectInst>(value))
        select->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(value->getContext(), {}));
}

/* The same integer, of which the back end knows nothing. */
Value *opaque(IRBuilderBase &builder, Value *value) {
    auto *type = FunctionType::get(value->getType(), {value->getType()}, false);
    CallInst *call = builder.CreateCall(InlineAsm::get(type, "", "=r,0", false), {value});
    call->setDoesNotThrow();
    call->setDoesNotAccessMemory();
    call->setNoSanitizeMetadata();
    return call;
}

bool isMinimumOrMaximum(const SelectInst &select) {
    const auto *compare = dyn_cast<FCmpInst>(select.getCondition());
    return compare && is_contained(compare->operands(), select.getTrueValue()) &&
           is_contained(compare->operands(), select.getFalseValue()) &&
           is_contained(
               {CmpInst::FCMP_OLT, CmpInst::FCMP_OGT, CmpInst::FCMP_ULE, CmpInst::FCMP_UGE},
               compare->getPredicate());
}

/* Only the general registers have a conditional move. */
void keepSelect(SelectInst &select) {
    Type *type = select.getType();
    markUnpredictable(&select);
    if (!(type->isFloatTy() || type->isDoubleTy()) || isMinimumOrMaximum(select))
        return;
    IRBuilder<> builder(&select);
    Type *bits = builder.getIntNTy(type->getScalarSizeInBits());
    Value *first = builder.CreateBitCast(select.getTrueValue(), bits);
    Value *second = builder.CreateBitCast(select.getFalseValue(), bits);
    Value *chosen = builder.CreateSelect(select.getCondition(), first, second);
    markUnpredictable(chosen);
    select.replaceAllUsesWith(builder.CreateBitCast(chosen, type));
    select.eraseFromParent();
}

/* Equality of floats takes two flags, and so two jumps unless it is made a value first. */
void keepBranch(ConditionalBranch &branch) {
    Value *condition = branch.getCondition();
    while (auto *frozen = dyn_cast<FreezeInst>(condition))
        condition = frozen->getOperand(0);
    auto *compare = dyn_cast<FCmpInst>(condition);
    if (!compare || !is_contained({CmpInst::FCMP_OEQ, CmpInst::FCMP_UNE}, compare->getPredicate()))
        return;
    IRBuilder<> builder(&branch);
    Value *mask = builder.CreateSExt(branch.getCondition(), builder.getInt32Ty());
    branch.setCondition(builder.CreateIsNotNull(opaque(builder, mask)));
}

/* Makes a switch choose by an index that is always one of its cases. */
class Indexer {
public:
    Indexer(SwitchInst &original, size_t &total)
        : choice(original), defaultEntries(total), builder(&original) {
        for (const auto &option : choice.cases())
            keys.push_back(option.getCaseValue()->getSExtValue());
    }

    void run() {
        auto [lowest, highest] = std::minmax_element(keys.begin(), keys.end());
        uint64_t span = static_cast<uint64_t>(*highest) - *lowest;
        if (span + 1 == keys.size())
            return; /* no entry of its table is the default */
        if (span < std::max(smallTable, maxEntriesPerCase * keys.size()))
            byOffset(*lowest, span + 1);
        else if (std::optional<Hash> hash = findHash())
            byHash(*hash);
    }

private:
    struct Hash {
        uint64_t factor;
        unsigned bits;

        uint64_t of(int64_t key) const { return key * factor >> (64 - bits); }
    };

    SwitchInst &choice;
    size_t &defaultEntries; /* of the function */
    IRBuilder<> builder;
    SmallVector<int64_t> keys;

    Value *wideValue() { return builder.CreateSExt(choice.getCondition(), builder.getInt64Ty()); }

    void byOffset(int64_t lowest, uint64_t size) {
        Value *value = choice.getCondition();
        Value *offset = builder.CreateZExt(
            builder.CreateSub(value, ConstantInt::getSigned(value->getType(), lowest)),
            builder.getInt64Ty());
        BitVector defaults(size + 1, true);
        for (int64_t key : keys)
            defaults.reset(key - lowest);
        replace(
            builder.CreateBinaryIntrinsic(Intrinsic::umin, offset, builder.getInt64(size)),
            [&](int64_t key) { return key - lowest; }, defaults);
    }

    bool separates(Hash hash) const {
        BitVector used(1U << hash.bits);
        return all_of(keys, [&](int64_t key) {
            bool fresh = !used.test(hash.of(key));
            used.set(hash.of(key));
            return fresh;
        });
    }

    std::optional<Hash> findHash() const {
        constexpr uint64_t golden = 0x9e3779b97f4a7c15;
        for (unsigned bits = Log2_64_Ceil(keys.size());
             (UINT64_C(1) << bits) < maxEntriesPerCase * keys.size(); bits++) {
            Hash hash{golden, bits};
            for (unsigned attempt = 0; attempt < hashAttempts; attempt++, hash.factor *= golden)
                if (separates(hash))
                    return hash;
        }
        return std::nullopt;
    }

    /* A slot without a case holds the key of another slot, which no value that leads here equals.
     */
    void byHash(Hash hash) {
        uint64_t size = UINT64_C(1) << hash.bits;
        SmallVector<uint64_t> slots(size, keys.front());
        for (int64_t key : keys)
            slots[hash.of(key)] = key;
        Constant *content = ConstantDataArray::get(choice.getContext(), slots);
        auto *table = new GlobalVariable(*choice.getModule(), content->getType(), true,
                                         GlobalValue::PrivateLinkage, content, "mirage.keys");
        GlobalValue::SanitizerMetadata unchecked;
        unchecked.NoAddress = unchecked.NoHWAddress = true;
        table->setSanitizerMetadata(unchecked);
        table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);

        Type *word = builder.getInt64Ty();
        Value *value = wideValue();
        Value *slot = builder.CreateLShr(builder.CreateMul(value, builder.getInt64(hash.factor)),
                                         64 - hash.bits);
        LoadInst *key = builder.CreateLoad(word, builder.CreateInBoundsGEP(word, table, slot));
        key->setNoSanitizeMetadata();
        Value *index =
            builder.CreateSelect(builder.CreateICmpEQ(key, value), slot, builder.getInt64(size));
        markUnpredictable(index);
        BitVector defaults(size + 1);
        replace(index, [&](int64_t known) { return hash.of(known); }, defaults.set(size));
    }

    /* The back end tests a likely range of entries ahead of the table, and would take a wide gap
     * for one. So all of the default's entries together weigh as much as one case. */
    void weigh(SwitchInst &table, unsigned defaults) const {
        SmallVector<uint32_t> weights{0};
        weights.append(keys.size(), defaults);
        weights.append(defaults, 1);
        table.setMetadata(LLVMContext::MD_prof,
                          MDBuilder(table.getContext()).createBranchWeights(weights));
    }

    void replace(Value *index, function_ref<uint64_t(int64_t)> indexOf, const BitVector &defaults) {
        BasicBlock *from = choice.getParent();
        BasicBlock *fallback = choice.getDefaultDest();
        BasicBlock *never = BasicBlock::Create(choice.getContext(), "", from->getParent());
        IRBuilder<>(never).CreateUnreachable();
        SwitchInst *table = builder.CreateSwitch(index, never);
        for (const auto &option : choice.cases())
            table->addCase(builder.getInt64(indexOf(option.getCaseValue()->getSExtValue())),
                           option.getCaseSuccessor());
        for (unsigned entry : defaults.set_bits())
            table->addCase(builder.getInt64(entry), fallback);
        weigh(*table, defaults.count());
        defaultEntries += defaults.count();
        for (PHINode &phi : fallback->phis())
            for (size_t edges = defaults.count(); edges > 1; edges--)
                phi.addIncoming(phi.getIncomingValueForBlock(from), from);
        choice.eraseFromParent();
    }
};

/* A search tree, or a test of range before a table with holes, reaches the default many ways. */
void keepSwitch(SwitchInst &choice, size_t &defaultEntries) {
    if (defaultEntries < maxDefaultEntries && choice.getNumCases() >= minTableCases &&
        !hasUnreachableDefault(choice) &&
        choice.getCondition()->getType()->getIntegerBitWidth() <= 64 &&
        !choice.getFunction()->getFnAttribute("no-jump-tables").getValueAsBool())
        Indexer(choice, defaultEntries).run();
}

/* Otherwise a division of 64 bits first tests whether one of 32 would do, which pays only on
 * Intel's processors before Ice Lake. */
void keepDivisions(Function &function) {
    StringRef features = function.getFnAttribute("target-features").getValueAsString();
    if (!features.empty())
        function.addFnAttr("target-features", (features + ",-idivq-to-divl").str());
}

} // namespace

bool allowsAssembly(const Function &function) {
    return !function.hasFnAttribute(Attribute::SanitizeAddress);
}

void preventBranches(Function &function) {
    /* MemorySanitizer would blame the new instructions for an undefined condition. */
    if (function.hasFnAttribute(Attribute::SanitizeMemory))
        return;
    keepDivisions(function);
    size_t defaultEntries = 0;
    SmallVector<Instruction *> original(make_pointer_range(instructions(function)));
    for (Instruction *instruction : original) {
        auto *branch = asConditionalBranch(instruction);
        if (auto *select = dyn_cast<SelectInst>(instruction))
            keepSelect(*select);
        else if (auto *choice = dyn_cast<SwitchInst>(instruction))
            keepSwitch(*choice, defaultEntries);
        else if (branch && allowsAssembly(function))
            keepBranch(*branch);
    }
}

} // namespace mirage
