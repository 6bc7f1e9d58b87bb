#include "plugin/module/hooks.h"

using namespace llvm;

namespace mirage {

CallInst *callHook(IRBuilderBase &builder, StringRef name, Type *result,
                   ArrayRef<Value *> arguments) {
    Module &module = *builder.GetInsertBlock()->getModule();
    Function *hook = module.getFunction(name);
    if (!hook) {
        SmallVector<Type *> parameters;
        for (Value *argument : arguments)
            parameters.push_back(argument->getType());
        hook = Function::Create(FunctionType::get(result, parameters, false),
                                GlobalValue::ExternalWeakLinkage, name, module);
        hook->setDoesNotThrow();
    }
    return builder.CreateCall(hook, arguments);
}

Value *asWord(IRBuilderBase &builder, Value *value, uint64_t absent) {
    if (!value)
        return builder.getInt64(absent);
    Type *type = value->getType();
    if (type->isPointerTy())
        return builder.CreatePtrToInt(value, builder.getInt64Ty());
    if (type->isFloatingPointTy())
        value = builder.CreateBitCast(value, builder.getIntNTy(type->getScalarSizeInBits()));
    return builder.CreateZExtOrTrunc(value, builder.getInt64Ty());
}

} // namespace mirage
