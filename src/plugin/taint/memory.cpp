/* Follows labels into memory and out of it. */
#include "plugin/taint/labels.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

/* Enough for a state machine's table, by state and by character. */
constexpr unsigned maxTableIndices = 2;

/* Other address spaces are relative to a segment, so their addresses say nothing. */
bool isPlain(Value *address) {
    return address->getType()->getPointerAddressSpace() == 0;
}

struct TableIndex {
    Labelled index;
    uint64_t stride;
};

SmallVector<TableIndex> tableIndices(Labels &labels, Value *address) {
    SmallVector<TableIndex> indices;
    while (auto *element = dyn_cast<GetElementPtrInst>(address)) {
        for (auto index = gep_type_begin(element); index != gep_type_end(element); ++index) {
            Labelled term = labels.get(index.getOperand());
            if (!isNone(term.label) && shapeOf(term.value->getType()) == Shape::Scalar &&
                indices.size() < maxTableIndices)
                indices.push_back(
                    {term, index.getSequentialElementStride(labels.layout()).getKnownMinValue()});
        }
        address = element->getPointerOperand();
    }
    return indices;
}

/* The address of one lane of a masked access, or null, which never has a label, if it is off. */
Value *laneAddress(IRBuilderBase &builder, Value *addresses, Value *mask, Type *vector,
                   unsigned lane) {
    Value *address = addresses->getType()->isVectorTy()
                         ? builder.CreateExtractElement(addresses, lane)
                         : builder.CreateConstGEP1_32(vector->getScalarType(), addresses, lane);
    return builder.CreateSelect(builder.CreateExtractElement(mask, lane), address,
                                Constant::getNullValue(address->getType()));
}

void followMaskedLoad(Labels &labels, IntrinsicInst &call) {
    IRBuilderBase &builder = labels.builder();
    Type *type = call.getType();
    Value *addresses = call.getArgOperand(0);
    if (shapeOf(type) != Shape::Vector || !isPlain(addresses))
        return;
    Value *mask = call.getArgOperand(call.arg_size() - 2);
    Value *label = labels.none(type);
    for (unsigned i = 0; i < laneCount(type); i++) {
        Value *address = laneAddress(builder, addresses, mask, type, i);
        Value *lane = labels.load(address, builder.CreateExtractElement(&call, i));
        label = builder.CreateInsertElement(label, lane, i);
    }
    Value *others = labels.of(call.getArgOperand(call.arg_size() - 1));
    labels.set(&call, builder.CreateSelect(mask, label, others));
}

void followMaskedStore(Labels &labels, IntrinsicInst &call) {
    IRBuilderBase &builder = labels.builder();
    Labelled stored = labels.get(call.getArgOperand(0));
    Type *type = stored.value->getType();
    Value *addresses = call.getArgOperand(1), *mask = call.getArgOperand(call.arg_size() - 1);
    if (shapeOf(type) != Shape::Vector || !isPlain(addresses))
        return;
    for (unsigned i = 0; i < laneCount(type); i++)
        labels.store(laneAddress(builder, addresses, mask, type, i),
                     {builder.CreateExtractElement(stored.value, i),
                      builder.CreateExtractElement(stored.label, i)});
}

bool followIntrinsic(Labels &labels, IntrinsicInst &call) {
    Intrinsic::ID id = call.getIntrinsicID();
    if (auto *copy = dyn_cast<MemTransferInst>(&call)) {
        if (isPlain(copy->getRawDest()) && isPlain(copy->getRawSource()))
            labels.tell("copy",
                        {copy->getRawDest(), copy->getRawSource(), labels.word(copy->getLength())});
    } else if (auto *fill = dyn_cast<MemSetInst>(&call)) {
        if (isPlain(fill->getRawDest()))
            labels.tell("fill", {fill->getRawDest(), labels.word(fill->getLength()),
                                 labels.of(fill->getValue())});
    } else if (id == Intrinsic::masked_load || id == Intrinsic::masked_gather) {
        followMaskedLoad(labels, call);
    } else if (id == Intrinsic::masked_store || id == Intrinsic::masked_scatter) {
        followMaskedStore(labels, call);
    } else {
        return false;
    }
    return true;
}

/* What other updates leave in memory no longer has its label's value, which unlabels it. */
void followUpdate(Labels &labels, AtomicRMWInst &update) {
    Value *address = update.getPointerOperand();
    if (!isPlain(address))
        return;
    labels.set(&update, labels.load(address, &update));
    if (update.getOperation() == AtomicRMWInst::Xchg)
        labels.store(address, labels.get(update.getValOperand()));
}

} // namespace

Value *labelLoad(Labels &labels, Value *address, Value *value, unsigned bits) {
    Value *label = nullptr;
    for (auto [index, stride] : tableIndices(labels, address)) {
        Value *entry = labels.ask(
            "lookup", {labels.step(MIRAGE_OP_TABLE, bits), address, labels.word(value), index.label,
                       labels.word(index.value), labels.builder().getInt64(stride)});
        label = label ? labels.ask("lighter", {label, entry}) : entry;
    }
    if (label)
        return label;
    return labels.ask("load", {labels.step(MIRAGE_OP_INPUT, bits), address, labels.word(value)});
}

bool followMemory(Labels &labels, Instruction &instruction) {
    if (auto *load = dyn_cast<LoadInst>(&instruction)) {
        Value *address = load->getPointerOperand();
        Type *type = load->getType();
        if (!isPlain(address) || load->hasMetadata(LLVMContext::MD_nosanitize))
            return true;
        labels.set(load,
                   shapeOf(type) == Shape::Scalar
                       ? labelLoad(labels, address, load, labels.layout().getTypeSizeInBits(type))
                       : labels.load(address, load));
    } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
        if (isPlain(store->getPointerOperand()) && !store->hasMetadata(LLVMContext::MD_nosanitize))
            labels.store(store->getPointerOperand(), labels.get(store->getValueOperand()));
    } else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
        followUpdate(labels, *update);
    } else if (auto *call = dyn_cast<IntrinsicInst>(&instruction)) {
        return followIntrinsic(labels, *call);
    } else {
        return isa<AtomicCmpXchgInst, AllocaInst, VAArgInst>(instruction);
    }
    return true;
}

} // namespace mirage
