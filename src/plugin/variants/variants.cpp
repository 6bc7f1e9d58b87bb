#include "plugin/variants/variants.h"

#include "plugin/memory/checked.h"
#include "plugin/probes/probes.h"
#include "plugin/variants/debug_info.h"
#include "plugin/variants/quick_compile.h"

using namespace llvm;

namespace mirage {
namespace {

GuardedObservation inClone(GuardedObservation copy, ValueToValueMapTy &map) {
    copy.test = cast<Instruction>(map[copy.test]);
    copy.observation.before = cast<Instruction>(map[copy.observation.before]);
    Operands &operands = copy.observation.operands;
    for (Value **operand :
         {&operands.left, &operands.right, &operands.leftLimit, &operands.rightLimit})
        if (*operand && !isa<Constant>(*operand))
            *operand = map[*operand];
    return copy;
}

Form cloneForm(const Form &base, const Twine &name) {
    ValueToValueMapTy map;
    Form form{cloneFunction(*base.function, name, map), base.points.in(map), {}};
    for (const GuardedObservation &copy : base.hoisted)
        form.hoisted.push_back(inClone(copy, map));
    return form;
}

Function *deriveChecked(Function &source, const Points &points, const Twine &name,
                        const VariantContext &context) {
    ValueToValueMapTy map;
    Function *checked = cloneFunction(source, name, map);
    copyDebugInfo(source, *checked, map);
    placeProbes(points.in(map), context.unit, context.sink,
                context.isDeep ? ProbeCode::Plain : ProbeCode::Assembly);
    addChecks(*checked);
    if (context.isDeep)
        makeQuickToCompile(*checked);
    return checked;
}

} // namespace

VariantFunctions deriveVariants(const VariantPasses &passes, Function &source, const Points &points,
                                const VariantContext &context) {
    StringRef name = GlobalValue::dropLLVMManglingEscape(source.getName());
    std::array<Form, MIRAGE_VARIANT_COUNT> forms{Form{&source, points, {}}};
    for (MirageVariant variant : derivedVariants) {
        const VariantPass &pass = *passes[variant];
        forms[variant] =
            cloneForm(forms[pass.base], name + MIRAGE_VARIANT_MARK + mirage_variant_name(variant));
        if (pass.prepare)
            pass.prepare(forms[variant], context);
    }
    VariantFunctions functions{&source};
    for (MirageVariant variant : derivedVariants) {
        passes[variant]->instrument(forms[variant], context);
        functions[variant] = forms[variant].function;
    }
    if (context.checksMemory)
        functions[MIRAGE_CHECKED_FORM] =
            deriveChecked(source, points, name + MIRAGE_VARIANT_MARK MIRAGE_CHECKED_NAME, context);
    return functions;
}

} // namespace mirage
