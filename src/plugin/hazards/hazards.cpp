#include "plugin/hazards/hazards.h"

#include "abi/variants.h"
#include "plugin/hazards/library.h"
#include "plugin/hazards/site_table.h"
#include "plugin/module/registration.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace mirage {
namespace {

/* Of an address. In unreachable code, one may even be computed from itself. */
constexpr unsigned maxAddressSteps = 8;

bool divides(const Instruction &instruction) {
    return instruction.isIntDivRem() && shapeOf(instruction.getType()) == Shape::Scalar &&
           !isa<Constant>(instruction.getOperand(1));
}

bool isPlainPointer(const Value *value) {
    return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == 0;
}

/* The size of a variable with a fixed one, or else 0. */
uint32_t sizeOfVariable(const Value *base, const DataLayout &layout) {
    uint64_t size = 0;
    if (const auto *local = dyn_cast<AllocaInst>(base); local && local->isStaticAlloca())
        size = local->getAllocationSize(layout).value_or(TypeSize::getFixed(0)).getKnownMinValue();
    else if (const auto *global = dyn_cast<GlobalVariable>(base);
             global && global->getValueType()->isSized() && !global->isThreadLocal())
        size = layout.getTypeAllocSize(global->getValueType());
    return isUInt<32>(size) ? size : 0;
}

bool holdsArray(Type *type) {
    return type->isArrayTy() || (type->isStructTy() && any_of(type->subtypes(), holdsArray));
}

/* Literals are left out, as they are many and seldom overrun. */
bool isBuffer(const Value *base) {
    if (const auto *global = dyn_cast<GlobalVariable>(base))
        return !global->hasPrivateLinkage() && holdsArray(global->getValueType());
    const auto *local = dyn_cast<AllocaInst>(base);
    return local && (local->isArrayAllocation() || holdsArray(local->getAllocatedType()));
}

/* An address, taken apart. */
struct AddressParts {
    Value *base;
    Value *pointer;          /* what `index` is added to */
    Value *index = nullptr;  /* the outermost that may have a label */
    uint64_t stride = 1;     /* of that index */
    bool varies = false;     /* it has an index that is no constant */
    bool namesField = false; /* it selects a member of a structure */
};

AddressParts splitAddress(Labels &labels, Value *address) {
    AddressParts parts{address, nullptr};
    for (unsigned step = 0; step < maxAddressSteps && isa<GEPOperator>(parts.base); step++) {
        auto *element = cast<GEPOperator>(parts.base);
        bool settled = parts.pointer;
        for (auto index = gep_type_begin(element); index != gep_type_end(element); ++index) {
            Value *term = index.getOperand();
            parts.namesField |= index.isStruct();
            parts.varies |= !isa<Constant>(term);
            if (settled || isNone(labels.of(term)) || shapeOf(term->getType()) != Shape::Scalar)
                continue;
            /* A second labelled index needs the label of the whole sum. */
            parts.index = parts.pointer ? nullptr : term;
            parts.pointer = parts.index ? element->getPointerOperand() : element;
            parts.stride = index.getSequentialElementStride(labels.layout()).getKnownMinValue();
        }
        parts.base = element->getPointerOperand();
    }
    if (!parts.pointer)
        parts.pointer = parts.base;
    return parts;
}

/* The optimiser turns the addresses of members into plain offsets, but keeps their type tags. */
bool accessesField(const Instruction &access) {
    const MDNode *tag = access.getMetadata(LLVMContext::MD_tbaa);
    return tag && tag->getNumOperands() >= 3 && tag->getOperand(0) != tag->getOperand(1);
}

bool isTested(const Value *pointer) {
    return any_of(pointer->users(), [](const User *user) { return isa<ICmpInst>(user); });
}

class HazardWatcher {
public:
    HazardWatcher(Labels &all, Function &watched)
        : labels(all), builder(all.builder()), variant(watched), table(watched) {}

    void visit(const HazardPlace &where);
    void finish();

private:
    /* A call that waits for the address of its site, which is its first argument. */
    struct PendingHook {
        StringRef name;
        Instruction *before;
        SmallVector<Value *, 6> arguments;
    };

    void add(StringRef name, MirageHazardSite site, ArrayRef<Value *> arguments);
    Labelled product(ArrayRef<Value *> factors);
    bool staysInside(Value *address, const AddressParts &parts, uint64_t width);
    void noteEscape(Value *pointer);
    void visitUse(Value *base);
    void visitAccess(Instruction &access, Value *address);
    void visitLength(Value *address, ArrayRef<Value *> factors, bool writes);
    void visitString(Value *address, Value *source);
    void visitLibraryCall(CallBase &call, std::string_view roles);
    void visitAllocation(Value *block, ArrayRef<Value *> factors);
    void visitCall(CallBase &call);

    Labels &labels;
    IRBuilderBase &builder;
    Function &variant;
    HazardTable table;
    HazardPlace place{};
    std::vector<PendingHook> hooks;
    SmallSetVector<Value *, 8> buffers; /* variables whose address gets out of sight */
    /* What has a hook already: pointers, and places that a pointer is loaded from. */
    DenseSet<std::pair<Value *, int64_t>> used;
    /* By block, base and pointer: the hook of the farthest access from there, and its end. */
    DenseMap<std::tuple<BasicBlock *, Value *, Value *>, std::pair<size_t, int64_t>> farthest;
    std::optional<const DILocation *> ownCall; /* one that may lead back here */
};

void HazardWatcher::add(StringRef name, MirageHazardSite site, ArrayRef<Value *> arguments) {
    table.add(site, place.location);
    hooks.push_back({name, place.next, SmallVector<Value *, 6>(arguments)});
}

MirageHazardSite siteOf(MirageHazardKind kind, bool writes = false) {
    MirageHazardSite site{};
    site.kind = kind;
    site.writes = writes;
    site.stride = 1;
    site.amount_bits = 64;
    return site;
}

Labelled HazardWatcher::product(ArrayRef<Value *> factors) {
    Labelled total;
    for (Value *factor : factors) {
        Labelled next = {labels.word(factor), labels.of(factor)};
        if (auto *constant = dyn_cast<ConstantInt>(factor);
            constant && constant->isOne() && (total.value || factor != factors.back()))
            continue;
        if (total.value) {
            Value *value = builder.CreateMul(total.value, next.value);
            next = {value, labels.apply(MIRAGE_OP_MUL, total, next, value)};
        }
        total = next;
    }
    return total;
}

/* True of a table that is indexed by a byte or through a mask, which is common in hot code. */
bool HazardWatcher::staysInside(Value *address, const AddressParts &parts, uint64_t width) {
    auto *element = dyn_cast<GEPOperator>(address);
    if (!parts.index || !element || element->getPointerOperand() != parts.base ||
        !all_of(element->indices(),
                [&](Value *term) { return term == parts.index || isNone(term); }))
        return false;
    APInt most = computeKnownBits(parts.index, labels.layout()).getMaxValue();
    return most.isIntN(31) && isUInt<31>(parts.stride) &&
           most.getZExtValue() * parts.stride + width <=
               sizeOfVariable(parts.base, labels.layout());
}

void HazardWatcher::noteEscape(Value *pointer) {
    SmallVector<const Value *, 4> bases;
    if (isPlainPointer(pointer))
        getUnderlyingObjects(pointer, bases);
    for (const Value *base : bases)
        if (isBuffer(base) && sizeOfVariable(base, labels.layout()))
            buffers.insert(const_cast<Value *>(base));
}

/* A pointer that is followed without a test may be null if it was loaded or returned. */
void HazardWatcher::visitUse(Value *base) {
    auto *load = dyn_cast<LoadInst>(base);
    auto *call = dyn_cast<CallBase>(base);
    if (load ? !isPlainPointer(load->getPointerOperand())
             : !call || isa<IntrinsicInst>(call) || call->hasFnAttr(Attribute::AllocSize) ||
                   call->doesNotAccessMemory() || call->hasRetAttr(Attribute::NonNull))
        return;
    int64_t offset = 0;
    Value *origin =
        load ? GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, labels.layout())
             : base;
    if (!used.insert({origin, load ? offset : -1}).second || isTested(base))
        return;
    /* Only an entry of a table has a label that can make it null. */
    bool indexed = load && splitAddress(labels, load->getPointerOperand()).index;
    add("pointer", siteOf(MIRAGE_HAZARD_NULL),
        {load ? load->getPointerOperand() : ConstantPointerNull::get(builder.getPtrTy()), base,
         labels.of(indexed ? base : nullptr)});
}

void HazardWatcher::visitAccess(Instruction &access, Value *address) {
    AddressParts parts = splitAddress(labels, address);
    Type *type = getLoadStoreType(&access);
    uint64_t width = labels.layout().getTypeStoreSize(type).getKnownMinValue();
    MirageHazardSite site = siteOf(MIRAGE_HAZARD_INDEX, isa<StoreInst>(access));
    site.object_size = sizeOfVariable(parts.base, labels.layout());
    bool moves = isa<PHINode, SelectInst>(parts.base);
    visitUse(parts.base);
    if (parts.varies ? staysInside(address, parts, width) || !isUInt<32>(parts.stride)
                     : isa<Constant, AllocaInst>(parts.base) || parts.namesField ||
                           accessesField(access) || (type->isPointerTy() && !moves && !site.writes))
        return;
    if (moves)
        noteEscape(parts.base);
    site.width = std::min<uint64_t>(width, UINT8_MAX);
    site.stride = parts.stride;
    Value *index = parts.index;
    if (auto *widened = dyn_cast_or_null<SExtInst>(index))
        index = widened->getOperand(0);
    site.amount_bits = index ? index->getType()->getIntegerBitWidth() : 64;

    /* Of the accesses that a block makes at fixed offsets from one pointer, the farthest counts. */
    int64_t end = 0;
    Value *near = GetPointerBaseWithConstantOffset(address, end, labels.layout());
    end += static_cast<int64_t>(width);
    /* The members of an element lie inside the object or outside it together. */
    if (parts.index && (parts.namesField || accessesField(access))) {
        near = parts.index;
        end = 0;
    }
    end = 2 * end + site.writes; /* and of two that end alike, the write */
    auto [known, first] =
        farthest.try_emplace({access.getParent(), parts.base, near}, hooks.size(), end);
    if (!first && end <= known->second.second)
        return;
    if (!first)
        hooks[known->second.first].before = nullptr;
    known->second = {hooks.size(), end};
    add("access", site,
        {parts.base, address, labels.of(parts.pointer), labels.of(index), labels.word(index)});
}

void HazardWatcher::visitLength(Value *address, ArrayRef<Value *> factors, bool writes) {
    AddressParts parts = splitAddress(labels, address);
    bool fixed =
        all_of(factors, [](const Value *factor) { return isa<Constant>(factor); }) && !parts.varies;
    if (!isPlainPointer(address) || (fixed && isa<Constant, AllocaInst>(parts.base)))
        return;
    visitUse(parts.base);
    noteEscape(address);
    MirageHazardSite site = siteOf(MIRAGE_HAZARD_LENGTH, writes);
    site.object_size = sizeOfVariable(parts.base, labels.layout());
    Labelled length = product(factors);
    add("access", site, {parts.base, address, labels.of(address), length.label, length.value});
}

/* `source` is a string that becomes part of the one at `address`. */
void HazardWatcher::visitString(Value *address, Value *source) {
    if (!isPlainPointer(address) || !isPlainPointer(source))
        return;
    Value *base = splitAddress(labels, address).base;
    if (isa<Constant, AllocaInst>(base) && !isBuffer(base))
        return;
    noteEscape(address);
    add("string", siteOf(MIRAGE_HAZARD_STRING, true), {address, source});
}

void HazardWatcher::visitLibraryCall(CallBase &call, std::string_view roles) {
    SmallVector<Value *, 2> factors;
    for (size_t i = 0; i < roles.size(); i++)
        if (roles[i] == 'n')
            factors.push_back(call.getArgOperand(i));
    for (size_t i = 0; i < call.arg_size(); i++) {
        Value *argument = call.getArgOperand(i);
        char role = i < roles.size() || roles.back() == '<' || roles.back() == '>'
                        ? roles[std::min(i, roles.size() - 1)]
                        : '-';
        if (role == 'w' || role == 'r')
            visitLength(argument, factors, role == 'w');
        else if (role == '>' || (role == 's' && roles.back() != '<'))
            visitString(argument, argument);
        else if (role == '<' && !(isa<Constant>(argument) && !isBuffer(argument)))
            visitString(call.getArgOperand(0), argument);
        else if (role == 'p' || role == 'd')
            visitUse(splitAddress(labels, argument).base);
        if (role == 'd' && isPlainPointer(&call))
            labels.tell("duplicate", {&call});
    }
}

void HazardWatcher::visitAllocation(Value *block, ArrayRef<Value *> factors) {
    if (!isPlainPointer(block))
        return;
    Labelled size = product(factors);
    add("allocation", siteOf(MIRAGE_HAZARD_ALLOCATION), {block, size.label, size.value});
}

void HazardWatcher::visitCall(CallBase &call) {
    if (std::string_view roles = rolesOfArguments(call); !roles.empty())
        return visitLibraryCall(call, roles);
    Function *callee = call.getCalledFunction();
    if (call.hasFnAttr(Attribute::AllocSize)) {
        auto [size, count] = call.getFnAttr(Attribute::AllocSize).getAllocSizeArgs();
        SmallVector<Value *, 2> factors{call.getArgOperand(size)};
        if (count)
            factors.push_back(call.getArgOperand(*count));
        return visitAllocation(&call, factors);
    }
    if (!callee && isPlainPointer(&call) && call.arg_size() && call.arg_size() <= 2) {
        Value *size = call.getArgOperand(call.arg_size() - 1);
        if (size->getType()->isIntegerTy(64))
            add("maybe_allocation", siteOf(MIRAGE_HAZARD_ALLOCATION),
                {call.getCalledOperand(), &call, labels.of(size), size});
    }
    if (callee && callee->isDeclaration() && callee->hasFnAttribute(Attribute::NoFree))
        return; /* of libc */
    for (Value *argument : call.args())
        noteEscape(argument);
    bool callsItself =
        callee && callee->getName() == variant.getName().split(MIRAGE_VARIANT_MARK).first;
    if (callsItself || (!ownCall && !variant.doesNotRecurse()))
        ownCall = place.location;
}

void HazardWatcher::visit(const HazardPlace &where) {
    place = where;
    Instruction &instruction = *place.instruction;
    builder.SetInsertPoint(place.next);
    if (Value *address = getLoadStorePointerOperand(&instruction)) {
        if (isa<StoreInst>(instruction))
            noteEscape(instruction.getOperand(0));
        if (isPlainPointer(address))
            visitAccess(instruction, address);
    } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
        visitCall(*call);
    } else if (auto *local = dyn_cast<AllocaInst>(&instruction)) {
        uint64_t size = labels.layout().getTypeAllocSize(local->getAllocatedType());
        visitAllocation(local, {local->getArraySize(), builder.getInt64(size)});
    } else if (Value *divisor = instruction.getOperand(1); !isNone(labels.of(divisor))) {
        add("divisor", siteOf(MIRAGE_HAZARD_DIVISOR), {labels.of(divisor), labels.word(divisor)});
    }
}

void HazardWatcher::finish() {
    Instruction *start = &*variant.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    for (Value *buffer : buffers) {
        auto *local = dyn_cast<Instruction>(buffer);
        builder.SetInsertPoint(local ? local->getNextNode() : start);
        labels.tell(local ? "local" : "global",
                    {buffer, builder.getInt64(sizeOfVariable(buffer, labels.layout()))});
    }
    if (ownCall) {
        place = {nullptr, start, *ownCall};
        add("call", siteOf(MIRAGE_HAZARD_RECURSION), {});
    }
    Constant *sites = table.finish();
    for (auto [index, hook] : enumerate(hooks)) {
        if (!hook.before)
            continue;
        builder.SetInsertPoint(hook.before);
        hook.arguments.insert(hook.arguments.begin(),
                              byteOf(sites, index * sizeof(MirageHazardSite)));
        labels.tell(hook.name, hook.arguments);
    }
}

bool mayBeHazard(const Instruction &instruction) {
    if (instruction.hasMetadata(LLVMContext::MD_nosanitize))
        return false;
    if (const auto *call = dyn_cast<CallBase>(&instruction))
        return (!isa<IntrinsicInst>(call) || isa<MemIntrinsic>(call)) && !call->isInlineAsm() &&
               !call->isMustTailCall();
    const auto *local = dyn_cast<AllocaInst>(&instruction);
    return isa<LoadInst, StoreInst>(instruction) || divides(instruction) ||
           (local && !isa<Constant>(local->getArraySize()));
}

} // namespace

std::vector<Located> findHazards(Function &source) {
    std::vector<Located> candidates;
    for (BasicBlock &block : source)
        for (Instruction &instruction : block)
            if (mayBeHazard(instruction))
                candidates.push_back({&instruction, instruction.getDebugLoc().get()});
    return candidates;
}

std::vector<HazardPlace> placeHazards(ArrayRef<Located> candidates) {
    std::vector<HazardPlace> places;
    for (const Located &candidate : candidates) {
        auto *instruction = cast_or_null<Instruction>(candidate.instruction);
        if (auto *invoke = dyn_cast_or_null<InvokeInst>(instruction))
            places.push_back({invoke, &invoke->getNormalDest()->front(), candidate.location});
        else if (instruction)
            places.push_back({instruction, instruction->getNextNode(), candidate.location});
    }
    return places;
}

void watchHazards(Labels &labels, Function &variant, ArrayRef<HazardPlace> places) {
    HazardWatcher watcher(labels, variant);
    for (const HazardPlace &place : places)
        watcher.visit(place);
    watcher.finish();
}

} // namespace mirage
