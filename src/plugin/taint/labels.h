/* Holds the labels of one function's values, and emits the code that computes them. */
#ifndef MIRAGE_PLUGIN_TAINT_LABELS_H
#define MIRAGE_PLUGIN_TAINT_LABELS_H

#include "abi/taint_hooks.h"
#include "plugin/module/hooks.h"

#include <vector>

namespace mirage {

/* How the values of a type are labelled. */
enum class Shape : uint8_t {
    Scalar,    /* by an i32 */
    Vector,    /* by a vector of them */
    Aggregate, /* by an aggregate of their fields' labels */
    Wide       /* too wide or odd for a node: by an i32 that only bounds the offsets */
};

Shape shapeOf(llvm::Type *type);
unsigned laneCount(llvm::Type *vector);

struct Labelled {
    llvm::Value *value = nullptr, *label = nullptr;
};

/* True for a label that is known at compile time to be none. */
inline bool isNone(llvm::Value *label) {
    auto *constant = llvm::dyn_cast_or_null<llvm::Constant>(label);
    return !label || (constant && constant->isNullValue());
}

class Labels {
public:
    explicit Labels(llvm::Function &function);

    llvm::IRBuilderBase &builder() { return emitter; }
    const llvm::DataLayout &layout() const { return module.getDataLayout(); }

    llvm::Type *labelType(llvm::Type *type);
    llvm::Constant *none(llvm::Type *type);
    llvm::Value *of(llvm::Value *value);
    Labelled get(llvm::Value *value) { return {value, of(value)}; }
    void set(llvm::Value *value, llvm::Value *label) { known[value] = label; }

    /* Calls `__mirage_taint_` and `name`. Unless its label is used, `ask` has no effect. */
    llvm::Value *ask(llvm::StringRef name, llvm::ArrayRef<llvm::Value *> arguments);
    llvm::Value *tell(llvm::StringRef name, llvm::ArrayRef<llvm::Value *> arguments,
                      llvm::Type *result = nullptr);
    llvm::Value *step(MirageOp op, unsigned bits, unsigned detail = 0);
    llvm::Value *word(llvm::Value *value) { return asWord(emitter, value); }

    /* Access to the field at `offset` in MirageTransit. */
    llvm::Constant *transit(size_t offset);
    void send(size_t offset, llvm::Value *value);
    llvm::Value *receive(size_t offset, llvm::Type *type);

    /* The label of `result`, for scalars or lane by lane. `right` may be empty. */
    llvm::Value *apply(MirageOp op, Labelled left, Labelled right, llvm::Value *result,
                       unsigned detail = 0);
    /* The label of a `result` that depends on `operands` in some unknown way. */
    llvm::Value *opaque(llvm::ArrayRef<llvm::Value *> operands, llvm::Value *result);

    /* Follow a load of `value` or a store, of any type. */
    llvm::Value *load(llvm::Value *address, llvm::Value *value);
    void store(llvm::Value *address, Labelled stored);

    /* Erases the emitted code that no `tell`, `send` or kept instruction needs. */
    void keep(llvm::Instruction *effect) { effects.push_back(effect); }
    void sweep();

private:
    unsigned bitsOf(llvm::Type *type) const;
    llvm::Value *sendLanes(size_t offset, llvm::Value *value, llvm::Value *label);
    llvm::Value *blur(llvm::Type *type, llvm::Value *label);
    llvm::Value *spread(llvm::Value *span, llvm::Type *type);
    llvm::Value *fieldAddress(llvm::Value *address, llvm::Type *aggregate, unsigned field);

    llvm::Module &module;
    llvm::IRBuilder<llvm::ConstantFolder, llvm::IRBuilderCallbackInserter> emitter;
    llvm::DenseMap<llvm::Value *, llvm::Value *> known;
    std::vector<llvm::Instruction *> emitted, effects;
    unsigned place = 0;
};

/* values.cpp: the label of an instruction that computes from its operands alone. */
llvm::Value *labelComputation(Labels &labels, llvm::Instruction &instruction);

/* memory.cpp: the label of `value`, a load of `bits` bits that may be from a table. */
llvm::Value *labelLoad(Labels &labels, llvm::Value *address, llvm::Value *value, unsigned bits);
/* Follows an instruction that reads or writes memory. Returns false if it is no such thing. */
bool followMemory(Labels &labels, llvm::Instruction &instruction);

/* calls.cpp: labels that pass between functions. These choose their own insertion points. */
void followEntry(Labels &labels, llvm::Function &function);
void followCall(Labels &labels, llvm::CallBase &call);
void followReturn(Labels &labels, llvm::ReturnInst &exit);

} // namespace mirage

#endif
