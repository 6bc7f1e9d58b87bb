/* Expresses LLVM's operations in the nodes of abi/taint.h. */
#include "plugin/taint/labels.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "abi/sites.h"

#include <cstddef>

using namespace llvm;

namespace mirage {
namespace {

MirageOp opOfOpcode(unsigned opcode) {
    static constexpr std::pair<unsigned, MirageOp> ops[] = {
        {Instruction::Add, MIRAGE_OP_ADD},
        {Instruction::Sub, MIRAGE_OP_SUB},
        {Instruction::Mul, MIRAGE_OP_MUL},
        {Instruction::UDiv, MIRAGE_OP_UDIV},
        {Instruction::SDiv, MIRAGE_OP_SDIV},
        {Instruction::URem, MIRAGE_OP_UREM},
        {Instruction::SRem, MIRAGE_OP_SREM},
        {Instruction::Shl, MIRAGE_OP_SHL},
        {Instruction::LShr, MIRAGE_OP_LSHR},
        {Instruction::AShr, MIRAGE_OP_ASHR},
        {Instruction::And, MIRAGE_OP_AND},
        {Instruction::Or, MIRAGE_OP_OR},
        {Instruction::Xor, MIRAGE_OP_XOR},
        {Instruction::FAdd, MIRAGE_OP_FADD},
        {Instruction::FSub, MIRAGE_OP_FSUB},
        {Instruction::FMul, MIRAGE_OP_FMUL},
        {Instruction::FDiv, MIRAGE_OP_FDIV},
        {Instruction::SExt, MIRAGE_OP_SEXT},
        {Instruction::SIToFP, MIRAGE_OP_SIGNED_FLOAT},
        {Instruction::UIToFP, MIRAGE_OP_UNSIGNED_FLOAT},
        {Instruction::FPToSI, MIRAGE_OP_FLOAT_INTEGER},
        {Instruction::FPToUI, MIRAGE_OP_FLOAT_INTEGER},
        {Instruction::FPExt, MIRAGE_OP_FLOAT_FLOAT},
        {Instruction::FPTrunc, MIRAGE_OP_FLOAT_FLOAT},
    };
    for (auto [known, op] : ops)
        if (known == opcode)
            return op;
    return MIRAGE_OP_OPAQUE;
}

/* An intrinsic of two operands, the one that reduces a vector by it, and their operation. */
struct Fold {
    Intrinsic::ID pair, reduction;
    unsigned opcode;
    MirageOp op;
};

constexpr Fold folds[] = {
    {Intrinsic::umin, Intrinsic::vector_reduce_umin, 0, MIRAGE_OP_UMIN},
    {Intrinsic::umax, Intrinsic::vector_reduce_umax, 0, MIRAGE_OP_UMAX},
    {Intrinsic::smin, Intrinsic::vector_reduce_smin, 0, MIRAGE_OP_SMIN},
    {Intrinsic::smax, Intrinsic::vector_reduce_smax, 0, MIRAGE_OP_SMAX},
    {Intrinsic::not_intrinsic, Intrinsic::vector_reduce_add, Instruction::Add, MIRAGE_OP_ADD},
    {Intrinsic::not_intrinsic, Intrinsic::vector_reduce_mul, Instruction::Mul, MIRAGE_OP_MUL},
    {Intrinsic::ptrmask, Intrinsic::vector_reduce_and, Instruction::And, MIRAGE_OP_AND},
    {Intrinsic::not_intrinsic, Intrinsic::vector_reduce_or, Instruction::Or, MIRAGE_OP_OR},
    {Intrinsic::not_intrinsic, Intrinsic::vector_reduce_xor, Instruction::Xor, MIRAGE_OP_XOR},
};

unsigned relationsOf(CmpInst::Predicate predicate) {
    unsigned relations = CmpInst::isTrueWhenEqual(predicate) ? MIRAGE_EQUAL : 0;
    if (predicate == CmpInst::ICMP_NE || ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
        relations |= MIRAGE_GREATER;
    if (predicate == CmpInst::ICMP_NE || ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate))
        relations |= MIRAGE_LESS;
    return relations | (CmpInst::isSigned(predicate) ? MIRAGE_SIGNED : 0);
}

/* Emits the label of one instruction, and any values on the way that the program does not name. */
class Translator {
public:
    Translator(Labels &all, Instruction &translated)
        : labels(all), builder(all.builder()), self(translated), type(translated.getType()) {}

    Value *translate();

private:
    Labelled operand(unsigned index) { return labels.get(self.getOperand(index)); }
    Labelled constant(Type *of, uint64_t value) {
        return labels.get(ConstantInt::get(of, value & maxUIntN(of->getScalarSizeInBits())));
    }
    Value *direct(MirageOp op, unsigned detail = 0) {
        return labels.apply(op, operand(0), operand(1), &self, detail);
    }
    unsigned bitsOf(Type *of) { return labels.layout().getTypeSizeInBits(of->getScalarType()); }

    Labelled compute(unsigned opcode, Labelled left, Labelled right);
    Value *opaque();
    Value *resize();
    Value *reinterpret();
    Value *changeSign(MirageOp op, uint64_t mask);
    Value *address();
    Value *funnelShift(bool leftwards);
    Value *withOverflow(WithOverflowInst &call);
    Value *reduce(const Fold &fold);
    Value *intrinsic(IntrinsicInst &call);
    Value *rearrange();

    Labels &labels;
    IRBuilderBase &builder;
    Instruction &self;
    Type *type;
};

Labelled Translator::compute(unsigned opcode, Labelled left, Labelled right) {
    Value *value =
        builder.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), left.value, right.value);
    return {value, labels.apply(opOfOpcode(opcode), left, right, value)};
}

Value *Translator::opaque() {
    return labels.opaque(SmallVector<Value *>(self.operand_values()), &self);
}

Value *Translator::resize() {
    Labelled source = operand(0);
    unsigned from = bitsOf(source.value->getType()), to = bitsOf(type);
    /* A peek's word has nothing above the bytes that it read. */
    auto *call = dyn_cast<CallInst>(source.value);
    if (to >= from || (call && call->getCalledOperand()->getName() == peekLoadHook))
        return source.label;
    Type *integer = source.value->getType()->getWithNewType(builder.getIntNTy(from));
    return labels.apply(MIRAGE_OP_AND, source, constant(integer, maxUIntN(to)), &self);
}

/* Lanes are regrouped as a store and a load would do it. The address is only a name. */
Value *Translator::reinterpret() {
    Labelled source = operand(0);
    if (source.label->getType() == labels.labelType(type))
        return source.label;
    Value *scratch = labels.transit(offsetof(MirageTransit, right));
    labels.store(scratch, source);
    return labels.load(scratch, &self);
}

Value *Translator::changeSign(MirageOp op, uint64_t mask) {
    Type *integer = type->getWithNewType(builder.getIntNTy(bitsOf(type)));
    return labels.apply(op, operand(0), constant(integer, mask), &self);
}

/* Adds up the labelled terms, and then all the rest as one constant. */
Value *Translator::address() {
    if (type->isVectorTy() || bitsOf(type) != 64)
        return opaque();
    Type *word = builder.getInt64Ty();
    SmallVector<Labelled> terms;
    if (!isNone(operand(0).label))
        terms.push_back({labels.word(operand(0).value), operand(0).label});
    for (auto index = gep_type_begin(self); index != gep_type_end(self); ++index) {
        Labelled term = labels.get(index.getOperand());
        if (isNone(term.label))
            continue;
        if (unsigned bits = bitsOf(term.value->getType()); bits < 64) {
            Value *wide = builder.CreateSExt(term.value, word);
            term = {wide, labels.apply(MIRAGE_OP_SEXT, term, {}, wide, bits)};
        }
        uint64_t stride = index.getSequentialElementStride(labels.layout()).getKnownMinValue();
        terms.push_back(stride == 1 ? term
                                    : compute(Instruction::Mul, term, constant(word, stride)));
    }
    Labelled sum = terms.front();
    for (Labelled term : drop_begin(terms))
        sum = compute(Instruction::Add, sum, term);
    if (terms.size() == self.getNumOperands())
        return sum.label;
    APInt offset(64, 0);
    Value *rest = cast<GetElementPtrInst>(self).accumulateConstantOffset(labels.layout(), offset)
                      ? builder.getInt(offset)
                      : builder.CreateSub(labels.word(&self), sum.value);
    return labels.apply(MIRAGE_OP_ADD, sum, labels.get(rest), &self);
}

Value *Translator::funnelShift(bool leftwards) {
    unsigned bits = bitsOf(type);
    Labelled width = constant(type, bits);
    Labelled amount = compute(Instruction::URem, operand(2), width);
    if (self.getOperand(0) == self.getOperand(1)) {
        if (!leftwards)
            amount = compute(Instruction::URem, compute(Instruction::Sub, width, amount), width);
        return labels.apply(MIRAGE_OP_ROTL, operand(0), amount, &self);
    }
    if (!isa<ConstantInt>(amount.value) || isNone(amount.value))
        return opaque();
    Labelled rest = compute(Instruction::Sub, width, amount);
    Labelled high = compute(Instruction::Shl, operand(0), leftwards ? amount : rest);
    Labelled low = compute(Instruction::LShr, operand(1), leftwards ? rest : amount);
    return labels.apply(MIRAGE_OP_OR, high, low, &self);
}

Value *Translator::withOverflow(WithOverflowInst &call) {
    Labelled result = compute(call.getBinaryOp(), operand(0), operand(1));
    Value *overflow = builder.CreateExtractValue(&self, 1);
    /* An unsigned sum or difference has wrapped if it lies on the wrong side of the operand. */
    unsigned relation = call.getBinaryOp() == Instruction::Add ? MIRAGE_LESS : MIRAGE_GREATER;
    Value *flag = call.isSigned() || call.getBinaryOp() == Instruction::Mul
                      ? labels.apply(MIRAGE_OP_OPAQUE, operand(0), operand(1), overflow)
                      : labels.apply(MIRAGE_OP_COMPARE, result, operand(0), overflow, relation);
    Value *label = builder.CreateInsertValue(labels.none(type), result.label, 0);
    return builder.CreateInsertValue(label, flag, 1);
}

Value *Translator::reduce(const Fold &fold) {
    Labelled vector = operand(0), total;
    for (unsigned i = 0; i < laneCount(vector.value->getType()); i++) {
        Labelled lane = {builder.CreateExtractElement(vector.value, i),
                         builder.CreateExtractElement(vector.label, i)};
        if (!total.value) {
            total = lane;
        } else if (fold.opcode) {
            total = compute(fold.opcode, total, lane);
        } else {
            Value *value = builder.CreateBinaryIntrinsic(fold.pair, total.value, lane.value);
            total = {value, labels.apply(fold.op, total, lane, value)};
        }
    }
    return total.label;
}

Value *Translator::intrinsic(IntrinsicInst &call) {
    Intrinsic::ID id = call.getIntrinsicID();
    for (const Fold &fold : folds)
        if (id == fold.pair || id == fold.reduction)
            return id == fold.pair ? direct(fold.op) : reduce(fold);
    if (auto *checked = dyn_cast<WithOverflowInst>(&call))
        return withOverflow(*checked);
    switch (id) {
    case Intrinsic::bswap:
        return labels.apply(MIRAGE_OP_BSWAP, operand(0), {}, &self);
    case Intrinsic::abs:
        return labels.apply(MIRAGE_OP_ABS, operand(0), {}, &self);
    case Intrinsic::fabs:
        return changeSign(MIRAGE_OP_AND, maxUIntN(bitsOf(type) - 1));
    case Intrinsic::fshl:
    case Intrinsic::fshr:
        return funnelShift(id == Intrinsic::fshl);
    case Intrinsic::fma:
    case Intrinsic::fmuladd:
        return labels.apply(MIRAGE_OP_FADD, compute(Instruction::FMul, operand(0), operand(1)),
                            operand(2), &self);
    case Intrinsic::usub_sat: {
        Value *larger =
            builder.CreateBinaryIntrinsic(Intrinsic::umax, operand(0).value, operand(1).value);
        Value *label = labels.apply(MIRAGE_OP_UMAX, operand(0), operand(1), larger);
        return labels.apply(MIRAGE_OP_SUB, {larger, label}, operand(1), &self);
    }
    case Intrinsic::expect:
    case Intrinsic::expect_with_probability:
    case Intrinsic::launder_invariant_group:
    case Intrinsic::strip_invariant_group:
        return operand(0).label;
    default:
        return opaque();
    }
}

/* Lanes that the program leaves undefined must not get an undefined label. */
Value *Translator::rearrange() {
    if (isa<ExtractElementInst>(self))
        return builder.CreateExtractElement(operand(0).label, self.getOperand(1));
    if (isa<InsertElementInst>(self))
        return builder.CreateInsertElement(operand(0).label, operand(1).label, self.getOperand(2));
    SmallVector<int> mask(cast<ShuffleVectorInst>(self).getShuffleMask());
    for (int &lane : mask)
        lane = std::max(lane, 0);
    return builder.CreateShuffleVector(operand(0).label, operand(1).label, mask);
}

Value *Translator::translate() {
    if (auto *extract = dyn_cast<ExtractValueInst>(&self))
        return builder.CreateExtractValue(operand(0).label, extract->getIndices());
    if (auto *insert = dyn_cast<InsertValueInst>(&self))
        return builder.CreateInsertValue(operand(0).label, operand(1).label, insert->getIndices());
    if (isa<FreezeInst>(self))
        return operand(0).label;
    if (isa<SelectInst>(self) &&
        (shapeOf(type) == Shape::Vector || !self.getOperand(0)->getType()->isVectorTy()))
        return builder.CreateSelect(self.getOperand(0), operand(1).label, operand(2).label);
    auto isWide = [](Value *value) { return shapeOf(value->getType()) == Shape::Wide; };
    if (isWide(&self) || any_of(self.operand_values(), isWide))
        return opaque();
    switch (unsigned opcode = self.getOpcode()) {
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
        return resize();
    case Instruction::BitCast:
        return reinterpret();
    case Instruction::FNeg:
        return changeSign(MIRAGE_OP_XOR, uint64_t{1} << (bitsOf(type) - 1));
    case Instruction::ICmp:
        return direct(MIRAGE_OP_COMPARE, relationsOf(cast<ICmpInst>(self).getPredicate()));
    case Instruction::GetElementPtr:
        return address();
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
    case Instruction::ShuffleVector:
        return rearrange();
    default:
        if (auto *call = dyn_cast<IntrinsicInst>(&self))
            return intrinsic(*call);
        if (self.isBinaryOp() || isa<FCmpInst>(self))
            return direct(opOfOpcode(opcode));
        if (self.isCast())
            return labels.apply(opOfOpcode(opcode), operand(0), {}, &self,
                                bitsOf(self.getOperand(0)->getType()));
        return opaque();
    }
}

} // namespace

Value *labelComputation(Labels &labels, Instruction &instruction) {
    auto labelled = [&](Value *operand) { return !isNone(labels.of(operand)); };
    if (none_of(instruction.operand_values(), labelled))
        return labels.none(instruction.getType());
    return Translator(labels, instruction).translate();
}

} // namespace mirage
