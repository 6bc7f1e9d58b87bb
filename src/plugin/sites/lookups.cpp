#include "plugin/sites/lookups.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace mirage {
namespace {

/* Each value costs a counter and may cost an entry of the corpus. */
constexpr unsigned maxValues = 1024;
constexpr unsigned unknownValues = 256;
constexpr unsigned minEntries = 16;
constexpr unsigned maxDepth = 8;

struct TableContent {
    BitVector values{maxValues};
    uint64_t entries = 0;

    /* Fails unless `constant` is an array of any rank of small integers. */
    bool add(const Constant *constant, const Type *element) {
        if (constant->getType() == element) {
            const auto *integer = dyn_cast<ConstantInt>(constant);
            if (!integer)
                return false;
            /* Negative entries mark errors; they share a counter with some state. */
            uint64_t value = integer->isNegative() ? 0 : integer->getZExtValue();
            if (value >= maxValues)
                return false;
            values.set(value);
            entries++;
            return true;
        }
        if (!constant->getType()->isAggregateType())
            return false;
        for (unsigned i = 0; const Constant *part = constant->getAggregateElement(i); i++)
            if (!add(part, element))
                return false;
        return true;
    }
};

/* The counters that a constant table needs, or 0 if it maps or mixes values and does not sort
 * them into classes. */
unsigned classesOf(const GlobalVariable &table, const Type *element) {
    TableContent content;
    if (!content.add(table.getInitializer(), element) || content.entries < minEntries ||
        content.values.count() < 3 || content.values.count() > content.entries / 2)
        return 0;
    return PowerOf2Ceil(content.values.find_last() + 1);
}

/* What an address is computed from. */
struct TableAddress {
    const LoadInst *load;
    bool recurs = false; /* from an earlier result of the same load */
    bool varies = false; /* from another integer that was loaded, returned or passed */
    SmallPtrSet<const Value *, 16> seen;

    explicit TableAddress(const LoadInst &of) : load(&of) {}

    /* Unoptimised code keeps the state in a variable, and so does code that keeps it in a struct.
     */
    bool holdsResult(const LoadInst &variable) const {
        auto stores = [&](const User *user) {
            const auto *store = dyn_cast<StoreInst>(user);
            return store && store->getPointerOperand() == variable.getPointerOperand();
        };
        return any_of(load->users(), [&](const User *user) {
            return stores(user) || (isa<CastInst>(user) && any_of(user->users(), stores));
        });
    }

    void trace(const Value *value, unsigned depth) {
        if (isa<Constant>(value) || depth > maxDepth || !seen.insert(value).second)
            return;
        const auto *other = dyn_cast<LoadInst>(value);
        if (value == load || (other && holdsResult(*other))) {
            recurs = true;
        } else if (isa<LoadInst, CallBase, Argument>(value)) {
            varies |= value->getType()->isIntegerTy();
        } else if (const auto *instruction = dyn_cast<Instruction>(value)) {
            /* A checksum recurs too, but through exclusive or. */
            if (instruction->getOpcode() != Instruction::Xor)
                for (const Value *operand : instruction->operands())
                    trace(operand, depth + 1);
        }
    }
};

/* Whether a load has the shape `state = next[state][symbol]`. */
bool isTransition(const LoadInst &load) {
    TableAddress address(load);
    address.trace(load.getPointerOperand(), 0);
    return address.recurs && address.varies;
}

} // namespace

std::vector<Lookup> findLookups(Function &function) {
    std::vector<Lookup> lookups;
    DenseMap<const Value *, unsigned> classes;
    for (Instruction &instruction : instructions(function)) {
        auto *load = dyn_cast<LoadInst>(&instruction);
        if (!load || !load->getType()->isIntegerTy() || load->getType()->getIntegerBitWidth() > 32)
            continue;
        auto *element = dyn_cast<GetElementPtrInst>(load->getPointerOperand());
        if (!element || element->hasAllConstantIndices())
            continue;
        Value *table = getUnderlyingObject(element);
        auto *global = dyn_cast<GlobalVariable>(table);
        unsigned values = 0;
        if (global && global->isConstant() && global->hasDefinitiveInitializer()) {
            auto [known, added] = classes.try_emplace(global);
            if (added)
                known->second = classesOf(*global, load->getType());
            values = known->second;
        }
        if (!values && isTransition(*load))
            values = unknownValues;
        if (values)
            lookups.push_back({load, global ? table : load, values});
    }
    return lookups;
}

} // namespace mirage
