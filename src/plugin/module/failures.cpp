#include "plugin/module/failures.h"

#include "plugin/module/hooks.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace mirage {
namespace {

constexpr StringLiteral handlerSetters[] = {"signal",     "__sysv_signal", "sysv_signal",
                                            "bsd_signal", "sigset",        "sigaction"};
constexpr StringLiteral maskSetters[] = {"sigprocmask", "pthread_sigmask"};
constexpr StringLiteral exitFunctions[] = {"exit", "_exit", "_Exit", "quick_exit"};

/* Stands in for a hook, which a library lacks in a program without the runtime. The test is in a
 * function of its own, and so is not a condition of the target's. */
Function *optionalHook(Module &module, StringRef hook, ArrayRef<Type *> parameters) {
    std::string name = ("mirage.optional." + hook).str();
    if (Function *known = module.getFunction(name))
        return known;
    LLVMContext &context = module.getContext();
    Function *function =
        Function::Create(FunctionType::get(Type::getVoidTy(context), parameters, false),
                         GlobalValue::InternalLinkage, name, module);
    for (auto kind : {Attribute::NoInline, Attribute::NoUnwind, Attribute::NoSanitizeCoverage})
        function->addFnAttr(kind);
    function->setUWTableKind(UWTableKind::Default);
    BasicBlock *entry = BasicBlock::Create(context, "", function);
    IRBuilder<> builder(BasicBlock::Create(context, "", function));
    SmallVector<Value *> arguments(make_pointer_range(function->args()));
    CallInst *call = callHook(builder, hook, builder.getVoidTy(), arguments);
    call->setTailCall();
    builder.CreateRetVoid();
    builder.SetInsertPoint(BasicBlock::Create(context, "", function));
    BasicBlock *absent = builder.CreateRetVoid()->getParent();
    builder.SetInsertPoint(entry);
    builder.CreateCondBr(builder.CreateIsNotNull(call->getCalledOperand()), call->getParent(),
                         absent);
    return function;
}

void callOptional(Instruction *before, const CallInst &cause, StringRef hook,
                  ArrayRef<Value *> arguments) {
    SmallVector<Type *> parameters;
    for (Value *argument : arguments)
        parameters.push_back(argument->getType());
    IRBuilder<> builder(before);
    builder.SetCurrentDebugLocation(cause.getDebugLoc());
    builder.CreateCall(optionalHook(*before->getModule(), hook, parameters), arguments);
}

void noteRecovery(Module &module) {
    constexpr StringLiteral name = "__mirage_recovers";
    Type *byte = Type::getInt8Ty(module.getContext());
    module.getOrInsertGlobal(name, byte, [&] {
        return new GlobalVariable(module, byte, true, GlobalValue::WeakAnyLinkage,
                                  ConstantInt::get(byte, 1), name);
    });
}

void reportCall(CallInst &call, StringRef name) {
    Type *integer = Type::getInt32Ty(call.getContext());
    bool setsHandler = is_contained(handlerSetters, name) && call.arg_size() &&
                       call.getArgOperand(0)->getType() == integer;
    if (setsHandler || is_contained(maskSetters, name)) {
        Value *signal = setsHandler ? call.getArgOperand(0) : ConstantInt::get(integer, 0);
        callOptional(&call, call, "__mirage_before_signal_call", signal);
        callOptional(call.getNextNode(), call, "__mirage_after_signal_call", signal);
    } else if (is_contained(exitFunctions, name)) {
        callOptional(&call, call, "__mirage_before_exit_call", {});
    } else if (name.starts_with("__ubsan_handle_") && !name.ends_with("_abort")) {
        if (name.contains("_minimal"))
            callOptional(call.getNextNode(), call, "__mirage_after_report_call", {});
        else
            noteRecovery(*call.getModule());
    }
}

} // namespace

bool keepFailuresApart(Function &function) {
    bool changed = false;
    for (Instruction &instruction : instructions(function)) {
        auto *call = dyn_cast<CallBase>(&instruction);
        if (call && call->doesNotReturn() && !call->cannotMerge()) {
            call->setCannotMerge();
            changed = true;
        }
    }
    return changed;
}

void reportFailures(Function &function) {
    SmallVector<CallInst *> calls;
    for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallInst>(&instruction); call && !call->isMustTailCall())
            calls.push_back(call);
    for (CallInst *call : calls)
        reportCall(*call, call->getCalledOperand()->getName());
}

} // namespace mirage
