#include "plugin/variants/stack_slots.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace mirage {
namespace {

/* A value that is live on no more edges than this costs less in a register. */
constexpr unsigned maxRegisterEdges = 32;

/* A phi reads its operand at the end of the block that it comes from. */
Instruction *readerOf(const Use &use) {
    if (auto *phi = dyn_cast<PHINode>(use.getUser()))
        return phi->getIncomingBlock(use)->getTerminator();
    return cast<Instruction>(use.getUser());
}

/* A slot is written only at the end of a block, after all that the block reads. So two values can
 * share one unless both must be in it at the end of the same block. */
class SlotAssigner {
public:
    explicit SlotAssigner(Function &changed)
        : function(changed), mayShare(!changed.callsFunctionThatReturnsTwice()) {}

    void run() {
        SmallVector<Value *> values(make_pointer_range(function.args()));
        append_range(values, make_pointer_range(instructions(function)));
        for (Value *value : values)
            if (mayShare && isa<PHINode>(value) && canMove(value) && !slots.contains(value))
                share(value);
        for (Value *value : values)
            if (canMove(value) && !slots.contains(value) && livesLong(value))
                writes.push_back({homeOf(value), value, slots[value] = newSlot(value)});
        rewrite();
    }

private:
    using Contents = SmallMapVector<BasicBlock *, Value *, 8>; /* of a slot, at blocks' ends */

    struct Write {
        BasicBlock *block;
        Value *value;
        AllocaInst *slot;
    };

    Function &function;
    bool mayShare; /* a second return from setjmp is an edge that the blocks do not show */
    DenseMap<Value *, AllocaInst *> slots;
    SmallSetVector<PHINode *, 16> replaced; /* by their slots */
    std::vector<Write> writes;

    static bool canMove(const Value *value) {
        const auto *instruction = dyn_cast<Instruction>(value);
        const auto *variable = dyn_cast<AllocaInst>(value);
        return value->getType()->isSingleValueType() && !value->getType()->isX86_AMXTy() &&
               (instruction ? !instruction->isTerminator() : isa<Argument>(value)) &&
               !(variable && variable->isStaticAlloca()) && !value->isSwiftError();
    }

    BasicBlock *homeOf(Value *value) const {
        auto *instruction = dyn_cast<Instruction>(value);
        return instruction ? instruction->getParent() : &function.getEntryBlock();
    }

    /* Visits the blocks at whose end `value` is live, while `visit` returns true. */
    bool whileLive(Value *value, function_ref<bool(BasicBlock *)> visit) const {
        SmallSetVector<BasicBlock *, 16> live;
        for (const Use &use : value->uses())
            live.insert(readerOf(use)->getParent());
        for (size_t i = 0; i < live.size(); i++)
            if (live[i] != homeOf(value))
                for (BasicBlock *block : predecessors(live[i])) {
                    if (!visit(block))
                        return false;
                    live.insert(block);
                }
        return true;
    }

    bool livesLong(Value *value) const {
        unsigned edges = 0;
        return !whileLive(value, [&](BasicBlock *) { return ++edges <= maxRegisterEdges; });
    }

    AllocaInst *newSlot(const Value *value) {
        BasicBlock &entry = function.getEntryBlock();
        return IRBuilder<>(&entry, entry.begin()).CreateAlloca(value->getType());
    }

    /* Adds what `value` needs of a slot to its contents, unless that contradicts them. */
    bool claim(Value *value, Contents &contents) const {
        size_t before = contents.size();
        bool fits = true;
        auto need = [&](BasicBlock *block, Value *content) {
            return fits &= contents.insert({block, content}).first->second == content;
        };
        if (auto *phi = dyn_cast<PHINode>(value))
            for (auto [block, incoming] : zip(phi->blocks(), phi->incoming_values())) {
                fits &= incoming.get() != block->getTerminator();
                if (!isa<UndefValue>(incoming))
                    need(block, incoming);
            }
        whileLive(value, [&](BasicBlock *block) { return need(block, value); });
        while (!fits && contents.size() > before)
            contents.pop_back();
        return fits;
    }

    /* Gives one slot to as many as it can of the values that phis link with `first`. A variable
     * that an interpreter's case leaves alone then costs that case nothing. */
    void share(Value *first) {
        AllocaInst *slot = newSlot(first);
        Contents contents;
        SmallSetVector<Value *, 8> pending;
        auto add = [&](Value *value) {
            if (canMove(value) && !slots.contains(value))
                pending.insert(value);
        };
        add(first);
        for (size_t i = 0; i < pending.size(); i++) {
            Value *value = pending[i];
            if (!claim(value, contents))
                continue;
            slots[value] = slot;
            if (auto *phi = dyn_cast<PHINode>(value)) {
                replaced.insert(phi);
                for_each(phi->incoming_values(), add);
            }
            for (User *user : value->users())
                if (isa<PHINode>(user))
                    add(user);
        }
        if (!slots.contains(first))
            slot->eraseFromParent();
        for (auto [block, value] : contents)
            if (slots.lookup(value) != slot || (homeOf(value) == block && !isa<PHINode>(value)))
                writes.push_back({block, value, slot});
    }

    bool isInSlot(Value *value, const BasicBlock *block) const {
        return slots.contains(value) &&
               (homeOf(value) != block || replaced.contains(dyn_cast<PHINode>(value)));
    }

    void rewrite() {
        /* A phi that stays needs one value for all the edges from one block. */
        DenseMap<std::pair<Value *, Instruction *>, Value *> reads;
        auto read = [&](Value *value, Instruction *reader) {
            if (!isInSlot(value, reader->getParent()))
                return value;
            Value *&known = reads[{value, reader}];
            if (!known)
                known = IRBuilder<>(reader).CreateLoad(value->getType(), slots[value]);
            return known;
        };
        for (Instruction &instruction : instructions(function))
            if (!replaced.contains(dyn_cast<PHINode>(&instruction)))
                for (Use &use : instruction.operands())
                    if (!isa<Constant>(use))
                        use = read(use, readerOf(use));
        for (Write &write : writes)
            write.value = read(write.value, write.block->getTerminator());
        for (const Write &write : writes)
            IRBuilder<>(write.block->getTerminator()).CreateStore(write.value, write.slot);
        for (PHINode *phi : replaced)
            phi->dropAllReferences();
        for (PHINode *phi : replaced)
            phi->eraseFromParent();
    }
};

} // namespace

void moveValuesToStack(Function &function) {
    SlotAssigner(function).run();
}

} // namespace mirage
