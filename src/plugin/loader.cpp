/* plugin.so, which clang loads. It loads the passes only into the LLVM that they were built for:
 * in any other they would fail with a mangled name, or crash. So this file uses nothing of LLVM's
 * that has ever changed. */
#include <llvm/Config/llvm-config.h>

#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>

/* The result is a structure that grows from version to version, and starts with the number of the
 * plugins' interface. The calling convention passes its address, and expects that back. */
using GetInfo = uint32_t *(uint32_t *info);

/* There since LLVM 16, unless a static link of clang has dropped it. */
extern "C" __attribute__((weak)) void LLVMGetVersion(unsigned *major, unsigned *minor,
                                                     unsigned *patch);

namespace {

GetInfo *getPasses;
char obstacle[PATH_MAX];

void *openPasses() {
    Dl_info self;
    const char *name = dladdr(obstacle, &self) ? self.dli_fname : "";
    const char *slash = strrchr(name, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*spasses.so", slash ? static_cast<int>(slash + 1 - name) : 0,
             name);
    return dlopen(path, LLVMGetVersion ? RTLD_LAZY : RTLD_NOW);
}

/* At once, since the passes must declare their options before clang reads those. */
__attribute__((constructor)) void load() {
    unsigned major = LLVM_VERSION_MAJOR;
    if (LLVMGetVersion)
        LLVMGetVersion(&major, nullptr, nullptr);
    if (major != LLVM_VERSION_MAJOR) {
        snprintf(obstacle, sizeof obstacle, "this is clang %u", major);
        return;
    }
    void *passes = openPasses();
    getPasses =
        passes ? reinterpret_cast<GetInfo *>(dlsym(passes, "llvmGetPassPluginInfo")) : nullptr;
    if (!getPasses)
        snprintf(obstacle, sizeof obstacle, "this clang cannot load it (%s)", dlerror());
}

} // namespace

extern "C" __attribute__((visibility("default"))) uint32_t *llvmGetPassPluginInfo(uint32_t *info) {
    if (getPasses)
        return getPasses(info);
    fprintf(stderr,
            "mirage-cc: the plugin was built for clang %d, but %s. Set MIRAGE_CLANG=clang-%d, or "
            "build Mirage for another clang with 'make LLVM=VERSION'.\n",
            LLVM_VERSION_MAJOR, obstacle, LLVM_VERSION_MAJOR);
    *info = 0; /* no interface has this number, so clang fails and cleans up */
    return info;
}
