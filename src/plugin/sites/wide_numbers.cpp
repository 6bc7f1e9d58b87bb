#include "plugin/sites/wide_numbers.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace mirage {
namespace {

constexpr unsigned wordBits = 64;
constexpr unsigned maxWideDepth = 4;

bool isWideNumber(const Type *type) {
    unsigned bits = type->getScalarSizeInBits();
    return (type->isIntegerTy() || type->isFloatingPointTy()) && bits > wordBits &&
           bits <= 2 * wordBits && isPowerOf2_32(bits - wordBits) && bits % 8 == 0;
}

LoadInst *asPlainLoad(Value *value) {
    auto *load = dyn_cast<LoadInst>(value);
    return load && load->isSimple() ? load : nullptr;
}

Value *addressOfWord(IRBuilderBase &builder, Value *address, bool upper) {
    return upper ? builder.CreatePtrAdd(address, builder.getInt64(wordBits / 8)) : address;
}

Value *takeWord(IRBuilderBase &builder, Value *wide, bool upper, unsigned depth) {
    unsigned bits = wide->getType()->getScalarSizeInBits();
    Type *type = builder.getIntNTy(upper ? bits - wordBits : wordBits);
    if (LoadInst *load = asPlainLoad(wide)) {
        IRBuilder<> beside(load);
        return beside.CreateAlignedLoad(
            type, addressOfWord(beside, load->getPointerOperand(), upper), Align(1));
    }
    auto *logic = dyn_cast<BinaryOperator>(wide);
    if (logic && logic->isBitwiseLogicOp() && depth < maxWideDepth) {
        Value *left = takeWord(builder, logic->getOperand(0), upper, depth + 1);
        return builder.CreateBinOp(logic->getOpcode(), left,
                                   takeWord(builder, logic->getOperand(1), upper, depth + 1));
    }
    Value *integer = builder.CreateBitCast(wide, builder.getIntNTy(bits));
    return builder.CreateTrunc(upper ? builder.CreateLShr(integer, wordBits) : integer, type);
}

} // namespace

Value *wordOfWide(IRBuilderBase &builder, Value *wide, bool upper) {
    return takeWord(builder, wide, upper, 0);
}

Value *compareByWords(Instruction &instruction) {
    auto *compare = dyn_cast<CmpInst>(&instruction);
    if (!compare || !isWideNumber(compare->getOperand(0)->getType()) ||
        none_of(compare->operand_values(), asPlainLoad) ||
        compare->hasMetadata(LLVMContext::MD_nosanitize) ||
        compare->getFunction()->hasFnAttribute(Attribute::SanitizeMemory))
        return nullptr;
    IRBuilder<> builder(compare);
    Value *words[2][2];
    for (unsigned side = 0; side < 2; side++)
        for (unsigned upper = 0; upper < 2; upper++)
            words[side][upper] = wordOfWide(builder, compare->getOperand(side), upper);
    Value *isNear = builder.CreateICmpEQ(words[0][1], words[1][1]);
    Value *isEqual = builder.CreateICmpEQ(words[0][0], words[1][0]);
    Value *isAbove = builder.CreateICmpUGT(words[0][0], words[1][0]);
    return builder.CreateLogicalAnd(isNear, builder.CreateLogicalOr(isEqual, isAbove));
}

void copyWideNumbersByWords(Function &function) {
    if (!function.hasOptNone() || function.hasFnAttribute(Attribute::SanitizeMemory))
        return;
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
        auto *store = dyn_cast<StoreInst>(&instruction);
        Value *value = store ? store->getValueOperand() : nullptr;
        if (!store || !store->isSimple() || !isWideNumber(value->getType()) ||
            !asPlainLoad(value) || !isa<AllocaInst>(store->getPointerOperand()))
            continue;
        IRBuilder<> builder(store);
        for (bool upper : {false, true}) {
            Value *word = wordOfWide(builder, value, upper);
            builder.CreateAlignedStore(
                word, addressOfWord(builder, store->getPointerOperand(), upper), Align(1));
        }
        store->eraseFromParent();
    }
}

} // namespace mirage
