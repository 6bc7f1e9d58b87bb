#include "plugin/variants/clone.h"

#include "plugin/module/registration.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace mirage {
namespace {

/* Whether a second copy of this assembly would define a name twice. It errs on the side of yes:
 * every colon counts but those of numbered labels, segments and the compiler's own unique names. */
bool definesName(StringRef assembly) {
    if (assembly.contains(".macro") || assembly.contains(".equiv") || assembly.contains(".lcomm"))
        return true;
    for (size_t colon = assembly.find(':'); colon != StringRef::npos;
         colon = assembly.find(':', colon + 1)) {
        StringRef before = assembly.take_front(colon).rtrim();
        StringRef word = before.substr(before.find_last_of(" \t\n;,*[") + 1);
        bool modifier = word.count("${") > word.count('}');
        bool segment = is_contained({"fs", "gs", "%fs", "%gs", "%cs", "%ds", "%es", "%ss"}, word);
        if (!modifier && !segment && !all_of(word, isDigit) && !word.contains("${:uid}"))
            return true;
    }
    return false;
}

void copyBody(Function &original, Function &clone, ValueToValueMapTy &map) {
    for (auto [argument, copy] : zip(original.args(), clone.args()))
        map[&argument] = &copy;
    for (BasicBlock &block : original) {
        BasicBlock *blockCopy = BasicBlock::Create(clone.getContext(), "", &clone);
        map[&block] = blockCopy;
        if (BlockAddress *label = BlockAddress::lookup(&block))
            map[label] = label;
        for (Instruction &instruction : block) {
            if (isa<DbgInfoIntrinsic>(instruction))
                continue;
            Instruction *copy = instruction.clone();
            copy->setDebugLoc({});
            copy->setMetadata(LLVMContext::MD_loop, nullptr);
            copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
            copy->insertInto(blockCopy, blockCopy->end());
            map[&instruction] = copy;
            /* In LLVM 18 a probe's place may be given as one of the calls that were left out. */
            for (Instruction *skipped = instruction.getPrevNode();
                 isa_and_nonnull<DbgInfoIntrinsic>(skipped); skipped = skipped->getPrevNode())
                map[skipped] = copy;
        }
    }
    ValueMapper mapper(map, RF_NoModuleLevelChanges);
    for (Instruction &instruction : instructions(clone))
        mapper.remapInstruction(instruction);
}

/* Whether the linker and the loader are certain to leave this call with this body. */
bool bindsHere(const Function &caller, const Function &callee) {
    if (callee.hasComdat())
        return callee.getComdat() == caller.getComdat();
    return callee.isDSOLocal() && callee.isStrongDefinitionForLinker();
}

void redirectCalls(Function &caller, unsigned form, const Variants &variants) {
    for (Instruction &instruction : instructions(caller))
        if (auto *call = dyn_cast<CallBase>(&instruction)) {
            const auto *callee = variants.find(call->getCalledFunction());
            if (callee != variants.end() && bindsHere(caller, *callee->first))
                call->setCalledFunction(callee->second[form]);
        }
}

/* After redirection: whether anything but the source variant can still get here. */
bool isPublic(Function &source, const Variants &variants) {
    return !source.hasLocalLinkage() || any_of(source.uses(), [&](Use &use) {
        auto *call = dyn_cast<CallBase>(use.getUser());
        return !isa<BlockAddress>(use.getUser()) &&
               !(call && call->isCallee(&use) && variants.contains(call->getFunction()));
    });
}

/* Under control-flow integrity a function's plain address is that of a stub. LLVM crashes when it
 * deletes a function whose other address was ever taken, so such a function has to stay. */
Constant *addressOfBody(Function &function) {
    if (!function.hasMetadata(LLVMContext::MD_type))
        return &function;
    appendToCompilerUsed(*function.getParent(), &function);
    return NoCFIValue::get(&function);
}

/* The test is machine code in front of the function's own, so it touches no register or argument
 * of any calling convention, and the source variant falls through it. */
void addDispatch(const VariantFunctions &forms, GlobalVariable *mode) {
    Function *source = forms[MIRAGE_SOURCE];
    Constant *start = addressOfBody(*source);
    SmallVector<Constant *> code;
    size_t size = 0;
    auto bytes = [&](ArrayRef<uint8_t> values) {
        code.push_back(ConstantDataArray::get(source->getContext(), values));
        size += values.size();
    };
    /* A displacement counts from the end of its instruction. */
    auto displacement = [&](Constant *target, size_t bytesAfter) {
        size += sizeof(int32_t);
        code.push_back(distance(byteOf(start, size + bytesAfter), target));
    };
    if (source->getParent()->getModuleFlag("cf-protection-branch"))
        bytes({0xf3, 0x0f, 0x1e, 0xfa}); /* endbr64 */
    auto jump = [&](uint8_t condition, Function *form) {
        bytes({0x0f, condition});
        displacement(form, 0);
    };
    for (MirageVariant variant : reverse(derivedVariants)) {
        bytes({0x80, 0x3d}); /* cmpb $variant, mode(%rip) */
        displacement(mode, 1);
        bytes({static_cast<uint8_t>(variant)});
        /* The checked form makes most runs, so it comes first. It alone is above every variant. */
        if (variant == derivedVariants.back() && forms[MIRAGE_CHECKED_FORM])
            jump(0x87, forms[MIRAGE_CHECKED_FORM]); /* ja */
        jump(0x84, forms[variant]);                 /* je */
    }
    source->setPrologueData(ConstantStruct::getAnon(code, true));
    /* Link-time inlining would leave the test behind. */
    source->removeFnAttr(Attribute::AlwaysInline);
    source->addFnAttr(Attribute::NoInline);
}

} // namespace

bool canClone(const Function &function) {
    return !function.hasPrologueData() &&
           none_of(instructions(function), [](const Instruction &one) {
               const auto *call = dyn_cast<CallBase>(&one);
               return call && call->isInlineAsm() &&
                      definesName(cast<InlineAsm>(call->getCalledOperand())->getAsmString());
           });
}

Function *cloneFunction(Function &original, const Twine &name, ValueToValueMapTy &map) {
    Function *clone = Function::Create(original.getFunctionType(), GlobalValue::ExternalLinkage,
                                       name, original.getParent());
    clone->copyAttributesFrom(&original);
    clone->setLinkage(GlobalValue::InternalLinkage);
    clone->setComdat(original.getComdat());
    for (auto sanitizer : {Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                           Attribute::SanitizeMemory, Attribute::SanitizeThread})
        clone->removeFnAttr(sanitizer);
    /* Whatever the back end has to say about the code, it says once, about the source. */
    clone->removeFnAttr("warn-stack-size");
    copyBody(original, *clone, map);
    return clone;
}

void routeCalls(const Variants &variants, GlobalVariable *mode) {
    for (const auto &[source, forms] : variants)
        for (unsigned form = MIRAGE_SOURCE + 1; form < MIRAGE_FORMS; form++)
            if (forms[form])
                redirectCalls(*forms[form], form, variants);
    for (const auto &[source, forms] : variants)
        if (isPublic(*source, variants))
            addDispatch(forms, mode);
}

} // namespace mirage
