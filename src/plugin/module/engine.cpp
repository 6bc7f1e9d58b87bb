#include "plugin/module/engine.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/Constants.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <dlfcn.h>

using namespace llvm;

namespace mirage {

bool recordEngine(Module &module) {
    static constexpr StringLiteral name = "__mirage_engine";
    Dl_info plugin;
    SmallString<256> path;
    if (!(module.getFunction("LLVMFuzzerTestOneInput") ||
          module.getFunction("LLVMFuzzerRunDriver")) ||
        module.getNamedValue(name) || !dladdr(name.data(), &plugin) ||
        sys::fs::real_path(sys::path::parent_path(plugin.dli_fname) + "/../../bin/mirage", path))
        return false;
    Constant *text = ConstantDataArray::getString(module.getContext(), path);
    auto *engine =
        new GlobalVariable(module, text->getType(), true, GlobalValue::WeakAnyLinkage, text, name);
    engine->setVisibility(GlobalValue::HiddenVisibility);
    return true;
}

} // namespace mirage
