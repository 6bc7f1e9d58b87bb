#include "plugin/taint/labels.h"

#include <llvm/ADT/SmallPtrSet.h>

#include <cstddef>

using namespace llvm;

namespace mirage {
namespace {

constexpr size_t leftLanes = offsetof(MirageTransit, left);
constexpr size_t rightLanes = offsetof(MirageTransit, right);
constexpr size_t outLanes = offsetof(MirageTransit, out);

bool isScalar(Type *type) {
    return type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
           (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

/* Lanes of other widths are packed by the bit in memory. */
bool hasWholeLanes(Type *vector) {
    unsigned bits = vector->getScalarSizeInBits();
    return !vector->isIntOrIntVectorTy() || (bits >= 8 && isPowerOf2_32(bits));
}

unsigned fieldCount(Type *aggregate) {
    return aggregate->isStructTy() ? aggregate->getStructNumElements()
                                   : aggregate->getArrayNumElements();
}

Type *fieldType(Type *aggregate, unsigned field) {
    return ExtractValueInst::getIndexedType(aggregate, field);
}

} // namespace

Shape shapeOf(Type *type) {
    if (isScalar(type))
        return Shape::Scalar;
    if (type->isAggregateType())
        return Shape::Aggregate;
    auto *vector = dyn_cast<FixedVectorType>(type);
    bool fits = vector && isScalar(vector->getElementType()) &&
                vector->getNumElements() <= MIRAGE_MAX_VECTOR_LANES;
    return fits ? Shape::Vector : Shape::Wide;
}

unsigned laneCount(Type *vector) {
    return cast<FixedVectorType>(vector)->getNumElements();
}

Labels::Labels(Function &function)
    : module(*function.getParent()),
      emitter(function.getContext(), ConstantFolder(),
              IRBuilderCallbackInserter([this](Instruction *made) { emitted.push_back(made); })) {
    for (char letter : function.getName())
        place = place * 31 + static_cast<unsigned char>(letter);
}

Type *Labels::labelType(Type *type) {
    if (shapeOf(type) == Shape::Vector)
        return FixedVectorType::get(emitter.getInt32Ty(), laneCount(type));
    if (type->isArrayTy())
        return ArrayType::get(labelType(type->getArrayElementType()), fieldCount(type));
    if (!type->isStructTy())
        return emitter.getInt32Ty();
    SmallVector<Type *> fields;
    for (Type *field : type->subtypes())
        fields.push_back(labelType(field));
    return StructType::get(type->getContext(), fields);
}

Constant *Labels::none(Type *type) {
    return Constant::getNullValue(labelType(type));
}

Value *Labels::of(Value *value) {
    if (!value)
        return emitter.getInt32(0);
    Value *label = known.lookup(value);
    return label ? label : none(value->getType());
}

Value *Labels::ask(StringRef name, ArrayRef<Value *> arguments) {
    return callHook(emitter, ("__mirage_taint_" + name).str(), emitter.getInt32Ty(), arguments);
}

Value *Labels::tell(StringRef name, ArrayRef<Value *> arguments, Type *result) {
    effects.push_back(callHook(emitter, ("__mirage_taint_" + name).str(),
                               result ? result : emitter.getVoidTy(), arguments));
    return effects.back();
}

Value *Labels::step(MirageOp op, unsigned bits, unsigned detail) {
    return emitter.getInt32(mirage_step(op, bits, detail, place++));
}

Constant *Labels::transit(size_t offset) {
    GlobalVariable *global = module.getNamedGlobal(MIRAGE_TRANSIT_SYMBOL);
    if (!global)
        global = new GlobalVariable(
            module, ArrayType::get(emitter.getInt8Ty(), sizeof(MirageTransit)), false,
            GlobalValue::ExternalWeakLinkage, nullptr, MIRAGE_TRANSIT_SYMBOL);
    return cast<Constant>(emitter.CreateConstGEP1_64(emitter.getInt8Ty(), global, offset));
}

void Labels::send(size_t offset, Value *value) {
    effects.push_back(emitter.CreateAlignedStore(value, transit(offset), Align(4)));
}

Value *Labels::receive(size_t offset, Type *type) {
    return emitter.CreateAlignedLoad(type, transit(offset), Align(4));
}

unsigned Labels::bitsOf(Type *type) const {
    return layout().getTypeSizeInBits(type->getScalarType()).getFixedValue();
}

/* Returns the size of a lane as it was sent. */
Value *Labels::sendLanes(size_t offset, Value *value, Value *label) {
    Type *type = value->getType();
    if (!hasWholeLanes(type)) {
        unsigned bits = std::max<unsigned>(8, PowerOf2Ceil(bitsOf(type)));
        value = emitter.CreateZExt(value, type->getWithNewBitWidth(bits));
    }
    send(offset + offsetof(MirageVector, values), value);
    if (label)
        send(offset, label);
    return emitter.getInt64(bitsOf(value->getType()) / 8);
}

Value *Labels::apply(MirageOp op, Labelled left, Labelled right, Value *result, unsigned detail) {
    Type *type = result->getType();
    if (isNone(left.label) && isNone(right.label))
        return none(type);
    bool byOperands = right.value && op != MIRAGE_OP_OPAQUE;
    Value *code = step(op, bitsOf(byOperands ? left.value->getType() : type), detail);
    if (type->isVectorTy()) {
        Value *leftSize = sendLanes(leftLanes, left.value, left.label);
        Value *rightSize =
            right.value ? sendLanes(rightLanes, right.value, right.label) : emitter.getInt64(0);
        Value *resultSize = sendLanes(outLanes, result, nullptr);
        tell("lanes", {code, emitter.getInt64(laneCount(type)), leftSize, rightSize, resultSize});
        return receive(outLanes, labelType(type));
    }
    if (!right.value)
        return ask("unary", {code, left.label, word(left.value), word(result)});
    return ask("binary",
               {code, left.label, word(left.value), right.label, word(right.value), word(result)});
}

/* One span for all of a value's labels. */
Value *Labels::blur(Type *type, Value *label) {
    Value *span = emitter.getInt32(0);
    if (isNone(label))
        return span;
    switch (shapeOf(type)) {
    case Shape::Wide:
        return label;
    case Shape::Scalar:
        return ask("blur", {label, span});
    case Shape::Vector:
        send(leftLanes, label);
        return ask("blur_lanes", {emitter.getInt64(laneCount(type))});
    case Shape::Aggregate:
        for (unsigned i = 0; i < fieldCount(type); i++)
            span =
                ask("blur", {span, blur(fieldType(type, i), emitter.CreateExtractValue(label, i))});
    }
    return span;
}

Value *Labels::spread(Value *span, Type *type) {
    if (shapeOf(type) == Shape::Vector)
        return emitter.CreateVectorSplat(laneCount(type), span);
    if (shapeOf(type) != Shape::Aggregate)
        return span;
    Value *label = none(type);
    for (unsigned i = 0; i < fieldCount(type); i++)
        label = emitter.CreateInsertValue(label, spread(span, fieldType(type, i)), i);
    return label;
}

Value *Labels::opaque(ArrayRef<Value *> operands, Value *result) {
    SmallVector<Labelled> labelled;
    bool scalars = shapeOf(result->getType()) == Shape::Scalar;
    for (Value *operand : operands) {
        if (isNone(known.lookup(operand)))
            continue;
        labelled.push_back(get(operand));
        scalars &= shapeOf(operand->getType()) == Shape::Scalar;
    }
    if (labelled.empty())
        return none(result->getType());
    if (scalars && labelled.size() <= 2) {
        labelled.resize(2);
        return apply(MIRAGE_OP_OPAQUE, labelled[0], labelled[1], result);
    }
    Value *span = nullptr;
    for (Labelled operand : labelled) {
        Value *next = blur(operand.value->getType(), operand.label);
        span = span ? ask("blur", {span, next}) : next;
    }
    return spread(span, result->getType());
}

Value *Labels::fieldAddress(Value *address, Type *aggregate, unsigned field) {
    return emitter.CreateConstGEP2_32(aggregate, address, 0, field);
}

Value *Labels::load(Value *address, Value *value) {
    Type *type = value->getType();
    Shape shape = shapeOf(type);
    if (shape == Shape::Scalar)
        return ask("load", {step(MIRAGE_OP_INPUT, bitsOf(type)), address, word(value)});
    if (shape == Shape::Vector && hasWholeLanes(type)) {
        sendLanes(outLanes, value, nullptr);
        tell("load_lanes",
             {step(MIRAGE_OP_INPUT, bitsOf(type)), address, emitter.getInt64(laneCount(type))});
        return receive(outLanes, labelType(type));
    }
    if (shape != Shape::Aggregate) {
        Value *size = emitter.getInt64(layout().getTypeStoreSize(type).getKnownMinValue());
        return spread(ask("load_wide", {address, size}), type);
    }
    Value *label = none(type);
    for (unsigned i = 0; i < fieldCount(type); i++) {
        Value *field = emitter.CreateExtractValue(value, i);
        label = emitter.CreateInsertValue(label, load(fieldAddress(address, type, i), field), i);
    }
    return label;
}

void Labels::store(Value *address, Labelled stored) {
    Type *type = stored.value->getType();
    Shape shape = shapeOf(type);
    Value *size = emitter.getInt64(layout().getTypeStoreSize(type).getKnownMinValue());
    bool labelled = !isNone(stored.label);
    if (shape == Shape::Scalar && labelled) {
        tell("store", {address, size, stored.label, word(stored.value)});
    } else if (shape == Shape::Scalar) {
        tell("clear", {address, size});
    } else if (shape == Shape::Vector && labelled && hasWholeLanes(type)) {
        Value *laneSize = sendLanes(leftLanes, stored.value, stored.label);
        tell("store_lanes", {address, laneSize, emitter.getInt64(laneCount(type))});
    } else if (shape == Shape::Aggregate && labelled) {
        for (unsigned i = 0; i < fieldCount(type); i++)
            store(fieldAddress(address, type, i), {emitter.CreateExtractValue(stored.value, i),
                                                   emitter.CreateExtractValue(stored.label, i)});
    } else {
        tell("fill", {address, size, blur(type, stored.label)});
    }
}

void Labels::sweep() {
    SmallPtrSet<Instruction *, 32> dead(emitted.begin(), emitted.end());
    for (Instruction *effect : effects)
        dead.erase(effect);
    while (!effects.empty()) {
        Instruction *live = effects.back();
        effects.pop_back();
        for (Value *operand : live->operands())
            if (auto *needed = dyn_cast<Instruction>(operand); needed && dead.erase(needed))
                effects.push_back(needed);
    }
    for (Instruction *instruction : dead)
        instruction->dropAllReferences();
    for (Instruction *instruction : dead)
        instruction->eraseFromParent();
}

} // namespace mirage
