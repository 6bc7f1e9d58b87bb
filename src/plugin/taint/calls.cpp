/* Passes labels between functions, and past calls of library functions. */
#include "plugin/taint/labels.h"
#include "plugin/taint/string_models.h"

#include "plugin/module/compat.h"

#include <llvm/IR/IntrinsicInst.h>

#include <cstddef>

using namespace llvm;

namespace mirage {
namespace {

constexpr size_t resultSlot = offsetof(MirageTransit, result);
constexpr size_t labelBytes = MIRAGE_CALL_LABELS * sizeof(MirageLabel);

/* Hands out the places of a call's arguments, in the same way to caller and callee. */
class ArgumentSlots {
public:
    explicit ArgumentSlots(Labels &all) : labels(all) {}

    std::optional<size_t> forLabel(Type *type) {
        size_t start = used;
        used += labels.layout().getTypeAllocSize(labels.labelType(type));
        if (used > labelBytes)
            return std::nullopt;
        return offsetof(MirageTransit, arguments) + start;
    }

    std::optional<size_t> forOriginal() {
        if (copies == MIRAGE_CALL_COPIES)
            return std::nullopt;
        return offsetof(MirageTransit, originals) + sizeof(void *) * copies++;
    }

private:
    Labels &labels;
    size_t used = 0, copies = 0;
};

bool hasResultSlot(Labels &labels, Type *type) {
    return !type->isVoidTy() &&
           labels.layout().getTypeAllocSize(labels.labelType(type)) <= labelBytes;
}

/* Whatever label a slot holds, it is not that of such a value. */
bool isFixedAddress(Value *value) {
    return isa<AllocaInst, GlobalValue>(value->stripInBoundsConstantOffsets());
}

void sendArguments(Labels &labels, CallBase &call) {
    ArgumentSlots slots(labels);
    for (unsigned i = 0; i < call.getFunctionType()->getNumParams(); i++) {
        Value *argument = call.getArgOperand(i);
        if (call.isByValArgument(i)) {
            if (auto slot = slots.forOriginal())
                labels.send(*slot, argument);
        } else if (auto slot = slots.forLabel(argument->getType())) {
            if (!isFixedAddress(argument))
                labels.send(*slot, labels.of(argument));
        }
    }
}

/* Follows the calling convention up to the first argument that is no simple scalar. */
void sendVarargs(Labels &labels, CallBase &call) {
    size_t integers = 0, floats = 0, words = 0;
    for (unsigned i = 0; i < call.arg_size(); i++) {
        Value *argument = call.getArgOperand(i);
        if (shapeOf(argument->getType()) != Shape::Scalar || call.isByValArgument(i))
            return;
        bool named = i < call.getFunctionType()->getNumParams();
        bool isFloat = argument->getType()->isFloatingPointTy();
        size_t slot;
        if (isFloat && floats < MIRAGE_FLOAT_REGISTERS)
            slot = offsetof(MirageTransit, float_varargs) + sizeof(MirageLabel) * floats++;
        else if (!isFloat && integers < MIRAGE_INTEGER_REGISTERS)
            slot = offsetof(MirageTransit, integer_varargs) + sizeof(MirageLabel) * integers++;
        else if (!named && words < MIRAGE_STACK_WORDS)
            slot = offsetof(MirageTransit, stack_varargs) + sizeof(MirageLabel) * words++;
        else
            continue;
        /* The callee empties the slots, so there is no need to send that there is no label. */
        if (!named && !isNone(labels.of(argument)))
            labels.send(slot, labels.of(argument));
    }
}

/* A list of its own, since other calls may come before the function starts one. */
void receiveVarargs(Labels &labels) {
    IRBuilderBase &builder = labels.builder();
    Value *list = builder.CreateAlloca(ArrayType::get(builder.getInt64Ty(), 3));
    labels.keep(createVaStart(builder, list));
    labels.tell("varargs", {list});
}

bool startsVarargs(Function &function) {
    auto starts = [](BasicBlock &block) {
        return any_of(block, [](Instruction &candidate) { return isa<VAStartInst>(candidate); });
    };
    return function.isVarArg() && function.getCallingConv() == CallingConv::C &&
           any_of(function, starts);
}

char letterOf(Type *type) {
    if (shapeOf(type) != Shape::Scalar)
        return 'v';
    return type->isPointerTy() ? 'p' : type->isIntegerTy() ? 'i' : 'f';
}

std::string prototypeOf(FunctionType *type) {
    std::string prototype = {letterOf(type->getReturnType()), ':'};
    for (Type *parameter : type->params())
        prototype += letterOf(parameter);
    return type->isVarArg() ? prototype + '.' : prototype;
}

/* "*", and for a virtual call the offset of its entry in the object's table. */
std::string virtualName(CallBase &call) {
    auto *entry = dyn_cast<LoadInst>(call.getCalledOperand());
    if (!entry || call.arg_empty())
        return "*";
    APInt offset(64, 0);
    auto *table = dyn_cast<LoadInst>(entry->getPointerOperand()->stripAndAccumulateConstantOffsets(
        call.getModule()->getDataLayout(), offset, true));
    if (!table || table->getPointerOperand() != call.getArgOperand(0))
        return "*";
    return "*" + std::to_string(offset.getSExtValue());
}

std::optional<Model> modelOf(CallBase &call) {
    auto *callee = dyn_cast<Function>(call.getCalledOperand());
    if (call.isMustTailCall() || (callee && !callee->isDeclarationForLinker()))
        return std::nullopt;
    std::string prototype = prototypeOf(call.getFunctionType());
    const Model *model =
        callee ? findModel(*callee, prototype) : findModel(virtualName(call), prototype);
    if (!model && !callee)
        model = findModel("*", prototype);
    if (model)
        return *model;
    std::optional<CxxCall> parts = cxxCall(call);
    return parts ? deriveStringModel(*parts) : std::nullopt;
}

Value *hookArgument(Labels &labels, CallBase &call, const Hook &hook, char letter, Value *before) {
    IRBuilderBase &builder = labels.builder();
    if (letter >= '0' && letter <= '9')
        return labels.word(call.getArgOperand(letter - '0'));
    if (letter >= 'A' && letter <= 'J')
        return labels.word(labels.of(call.getArgOperand(letter - 'A')));
    switch (letter) {
    case 'r':
        return labels.word(call.getType()->isStructTy() ? builder.CreateExtractValue(&call, 0)
                                                        : &call);
    case 's':
        return labels.word(builder.CreateExtractValue(&call, 1));
    case 'l': {
        const CxxName *name = cxxName(call.getCalledFunction());
        return builder.getInt64(name ? name->library : 0);
    }
    case 'f':
        return labels.word(call.getCalledOperand());
    case 'b':
        return before;
    case 'k':
        return builder.getInt64(hook.constant);
    default:
        return builder.getInt64(letter == 'n' ? UINT64_MAX : 0);
    }
}

/* The call's variadic arguments as an array that ends with a null. */
Value *listVarargs(Labels &labels, CallBase &call) {
    IRBuilderBase &builder = labels.builder();
    SmallVector<Value *> items(drop_begin(call.args(), call.getFunctionType()->getNumParams()));
    items.push_back(builder.getInt64(0));
    IRBuilder<> entry(&*call.getFunction()->getEntryBlock().begin());
    Value *list = entry.CreateAlloca(ArrayType::get(builder.getInt64Ty(), items.size()));
    for (unsigned i = 0; i < items.size(); i++) {
        Value *item = items[i]->getType()->isPointerTy() ? items[i] : builder.getInt64(0);
        Value *address = builder.CreateConstGEP1_32(builder.getInt64Ty(), list, i);
        labels.keep(builder.CreateStore(item, address));
    }
    return labels.word(list);
}

Value *callModel(Labels &labels, CallBase &call, const Hook &hook, Value *before, Type *result) {
    SmallVector<Value *> arguments;
    for (char letter : hook.arguments)
        arguments.push_back(letter == '*' ? listVarargs(labels, call)
                                          : hookArgument(labels, call, hook, letter, before));
    return labels.tell(hook.name, arguments, result);
}

void moveAfter(IRBuilderBase &builder, CallBase &call) {
    if (auto *invoke = dyn_cast<InvokeInst>(&call))
        builder.SetInsertPoint(&*invoke->getNormalDest()->getFirstInsertionPt());
    else
        builder.SetInsertPoint(call.getNextNode());
    builder.SetCurrentDebugLocation(call.getDebugLoc());
}

/* Of all declarations, only the library functions that LLVM knows get these attributes. */
bool callsLibrary(CallBase &call) {
    Function *callee = call.getCalledFunction();
    return callee && callee->isDeclaration() &&
           (callee->hasFnAttribute(Attribute::NoFree) ||
            callee->hasFnAttribute(Attribute::AllocKind));
}

void followPeek(Labels &labels, CallBase &call) {
    moveAfter(labels.builder(), call);
    if (auto *size = dyn_cast<ConstantInt>(call.getArgOperand(1)))
        labels.set(&call,
                   labelLoad(labels, call.getArgOperand(0), &call, 8 * size->getZExtValue()));
}

void followModel(Labels &labels, CallBase &call, const Model &model) {
    IRBuilderBase &builder = labels.builder();
    Value *before = nullptr;
    if (!model.before.name.empty())
        before = callModel(labels, call, model.before, nullptr, builder.getInt64Ty());
    moveAfter(builder, call);
    Value *label = callModel(labels, call, model.after, before, builder.getInt32Ty());
    Type *type = call.getType();
    StringRef letters = model.after.arguments;
    if (type->isStructTy() && (letters.contains('r') || letters.contains('s')))
        labels.set(&call, builder.CreateInsertValue(labels.none(type), label,
                                                    letters.contains('s') ? 1 : 0));
    else if (shapeOf(type) == Shape::Scalar)
        labels.set(&call, label);
}

} // namespace

void followEntry(Labels &labels, Function &function) {
    IRBuilderBase &builder = labels.builder();
    builder.SetInsertPoint(&*function.getEntryBlock().begin());
    ArgumentSlots slots(labels);
    for (Argument &argument : function.args()) {
        if (!argument.hasByValAttr()) {
            if (auto slot = slots.forLabel(argument.getType()))
                labels.set(&argument, labels.receive(*slot, labels.labelType(argument.getType())));
        } else if (auto slot = slots.forOriginal()) {
            uint64_t size = labels.layout().getTypeAllocSize(argument.getParamByValType());
            labels.tell("copy", {&argument, labels.receive(*slot, builder.getPtrTy()),
                                 builder.getInt64(size)});
        }
    }
    if (startsVarargs(function))
        receiveVarargs(labels);
}

void followCall(Labels &labels, CallBase &call) {
    Function *callee = call.getCalledFunction();
    if (callee && callee->getName() == peekLoadHook)
        return followPeek(labels, call);
    labels.builder().SetInsertPoint(&call);
    std::optional<Model> model = modelOf(call);
    bool mayBeInstrumented = !callsLibrary(call) && !(model && callee);
    bool hasResult = hasResultSlot(labels, call.getType()) && !call.use_empty();
    if (mayBeInstrumented) {
        sendArguments(labels, call);
        if (call.getFunctionType()->isVarArg())
            sendVarargs(labels, call);
        if (hasResult && !(callee && callee->hasExactDefinition()))
            labels.send(resultSlot, labels.none(call.getType()));
    }
    if (model)
        return followModel(labels, call, *model);
    if (mayBeInstrumented && hasResult && !call.isMustTailCall()) {
        moveAfter(labels.builder(), call);
        labels.set(&call, labels.receive(resultSlot, labels.labelType(call.getType())));
    }
}

void followReturn(Labels &labels, ReturnInst &exit) {
    Value *result = exit.getReturnValue();
    if (!result || !hasResultSlot(labels, result->getType()) ||
        exit.getParent()->getTerminatingMustTailCall())
        return;
    /* The label of a tail call's result stays where the callee has put it. */
    if (auto *received = dyn_cast<LoadInst>(labels.of(result));
        received && received->getNextNode() == &exit &&
        received->getPointerOperand() == labels.transit(resultSlot))
        return;
    labels.builder().SetInsertPoint(&exit);
    labels.send(resultSlot, labels.of(result));
}

} // namespace mirage
