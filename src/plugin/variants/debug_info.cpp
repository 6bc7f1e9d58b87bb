#include "plugin/variants/debug_info.h"

#include "plugin/module/compat.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace mirage {
namespace {

class DebugInfoCopier {
public:
    DebugInfoCopier(DISubprogram &subprogram, ValueToValueMapTy &map)
        : subprogram(subprogram), map(map) {}

    DebugLoc move(const DebugLoc &location) {
        if (!location)
            return {};
        return DebugLoc::replaceInlinedAtSubprogram(location, subprogram, subprogram.getContext(),
                                                    scopes);
    }

    /* With optimisation, a variable in memory is described by its assignments. The one that belongs
     * to its `alloca` says as much as a declaration. */
    void copyVariable(VariableRecord &record, Instruction *before) {
        const auto *assignment = asAssignment(record);
        if (!assignment && !isDeclaration(record))
            return;
        Value *address = assignment ? assignment->getAddress() : record.getVariableLocationOp(0);
        if (!(isa_and_nonnull<AllocaInst>(address) ||
              (!assignment && isa_and_nonnull<Argument>(address))) ||
            (assignment && cast<Instruction>(address)->getMetadata(LLVMContext::MD_DIAssignID) !=
                               assignment->getAssignID()))
            return;
        DILocalVariable *variable = record.getVariable();
        if (!record.getDebugLoc().getInlinedAt())
            variable = move(*variable);
        declareVariable(map[address], variable, record.getExpression(), move(record.getDebugLoc()),
                        before);
    }

private:
    DISubprogram &subprogram;
    ValueToValueMapTy &map;
    DenseMap<const MDNode *, MDNode *> scopes;

    DILocalVariable *move(const DILocalVariable &old) {
        LLVMContext &context = subprogram.getContext();
        DILocalScope *scope =
            DILocalScope::cloneScopeForSubprogram(*old.getScope(), subprogram, context, scopes);
        return DILocalVariable::get(context, scope, old.getName(), old.getFile(), old.getLine(),
                                    old.getType(), old.getArg(), old.getFlags(),
                                    old.getAlignInBits(), nullptr);
    }
};

} // namespace

void copyDebugInfo(Function &original, Function &clone, ValueToValueMapTy &map) {
    const DISubprogram *old = original.getSubprogram();
    if (!old)
        return;
    /* Without the promise that all its calls are described, which would take time. */
    DISubprogram *subprogram = DISubprogram::getDistinct(
        clone.getContext(), old->getScope(), old->getName(), old->getLinkageName(), old->getFile(),
        old->getLine(), old->getType(), old->getScopeLine(), nullptr, 0, 0,
        old->getFlags() & ~DINode::FlagAllCallsDescribed, old->getSPFlags(), old->getUnit(),
        old->getTemplateParams(), old->getDeclaration());
    clone.setSubprogram(subprogram);
    DebugInfoCopier copier(*subprogram, map);
    for (Instruction &instruction : instructions(original)) {
        auto *copy = cast_or_null<Instruction>(map.lookup(&instruction));
        if (!copy || isa<DbgInfoIntrinsic>(instruction))
            continue;
        copy->setDebugLoc(copier.move(instruction.getDebugLoc()));
        for (VariableRecord *record : recordsBefore(instruction))
            copier.copyVariable(*record, copy);
    }
}

} // namespace mirage
