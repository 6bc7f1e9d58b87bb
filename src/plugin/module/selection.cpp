#include "plugin/module/selection.h"

#include "plugin/module/afl_list.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/SpecialCaseList.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace llvm;

namespace mirage {
namespace {

/* NOLINTBEGIN(cert-err58-cpp): LLVM's options are globals, and it throws nothing */
cl::list<std::string> allowLists("mirage-allowlist", cl::desc("Instrument only what this lists"));
cl::list<std::string> ignoreLists("mirage-ignorelist", cl::desc("Leave alone what this lists"));
cl::list<std::string> aflAllowLists("mirage-afl-allowlist", cl::desc("In AFL++'s format"));
cl::list<std::string> aflDenyLists("mirage-afl-denylist", cl::desc("In AFL++'s format"));
/* NOLINTEND(cert-err58-cpp) */

/* LLVM's parser knows only UTF-8 and LF. It would take a list with CR line ends for a single line,
 * and a byte-order mark for part of the first word. */
Expected<std::string> readText(const std::string &path) {
    auto file = MemoryBuffer::getFile(path);
    if (!file)
        return errorCodeToError(file.getError());
    StringRef bytes = (*file)->getBuffer();
    ArrayRef<char> wide(bytes.data(), bytes.size());
    std::string decoded, text;
    if (hasUTF16ByteOrderMark(wide) && convertUTF16ToUTF8String(wide, decoded))
        bytes = decoded;
    if (bytes.contains('\0'))
        return createStringError(inconvertibleErrorCode(), "it holds NUL bytes: save it as UTF-8");
    while (!bytes.empty()) {
        bytes.consume_front("\xef\xbb\xbf"); /* on any line, since lists get joined */
        StringRef line = bytes.take_front(bytes.find_first_of("\r\n"));
        text += line.trim().str() + "\n";
        bytes = bytes.drop_front(line.size());
        bytes.consume_front("\r");
        bytes.consume_front("\n");
    }
    return text;
}

std::unique_ptr<SpecialCaseList> readLists(const std::vector<std::string> &paths, Module &module) {
    if (paths.empty())
        return nullptr;
    std::string error;
    vfs::InMemoryFileSystem texts;
    for (const std::string &path : paths) {
        if (Expected<std::string> text = readText(path))
            texts.addFile(path, 0, MemoryBuffer::getMemBufferCopy(*text));
        else
            error = "cannot read '" + path + "': " + toString(text.takeError());
    }
    auto list = error.empty() ? SpecialCaseList::create(paths, texts, error) : nullptr;
    if (!list)
        module.getContext().emitError("bad list of what to instrument: " + error);
    return list;
}

/* The wrapper names at most one of each kind. */
AflList readAflList(const std::vector<std::string> &paths, StringRef variable, Module &module) {
    if (paths.empty())
        return {};
    Expected<std::string> text = readText(paths.back());
    Expected<AflList> list = text ? AflList::parse(*text) : text.takeError();
    if (list)
        return *list;
    module.getContext().emitError("cannot read '" + paths.back() + "', the " + variable + ": " +
                                  toString(list.takeError()));
    return {};
}

bool hasFile(const SpecialCaseList &list, const Module &module) {
    return list.inSection("coverage", "src", module.getSourceFileName());
}

bool hasFunction(const SpecialCaseList &list, const Function &function) {
    return list.inSection("coverage", "fun", function.getName());
}

bool isLeftOut(const Function &function) {
    return function.hasFnAttribute(Attribute::NoSanitizeCoverage) ||
           function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation);
}

/* Probes are placed after inlining, so an inlined function fares as its caller does. That must not
 * bring back an ignored function, nor lose an allowed one. The other cases stay, because they are
 * what users want: a small helper goes with the function that they named. */
void keepApart(Function &callee, const DenseSet<const Function *> &notAllowed) {
    auto isIgnored = [&](const Function *one) {
        return isLeftOut(*one) && !notAllowed.contains(one);
    };
    if (callee.hasFnAttribute(Attribute::AlwaysInline))
        return;
    for (Use &use : callee.uses()) {
        auto *call = dyn_cast<CallBase>(use.getUser());
        if (!call || !call->isCallee(&use) || call->hasFnAttr(Attribute::AlwaysInline))
            continue;
        const Function *caller = call->getFunction();
        if (isIgnored(&callee) ? !isIgnored(caller)
                               : !isLeftOut(callee) && notAllowed.contains(caller))
            call->setIsNoInline();
    }
}

} // namespace

void selectFunctions(Module &module) {
    auto allowed = readLists(allowLists, module);
    auto ignored = readLists(ignoreLists, module);
    AflList aflAllowed = readAflList(aflAllowLists, "AFL_LLVM_ALLOWLIST", module);
    AflList aflDenied = readAflList(aflDenyLists, "AFL_LLVM_DENYLIST", module);
    DenseSet<const Function *> notAllowed;
    bool anyLeftOut = false;
    for (Function &function : module) {
        if (function.isDeclaration())
            continue;
        if ((ignored && (hasFile(*ignored, module) || hasFunction(*ignored, function))) ||
            (!aflDenied.empty() && aflDenied.has(function)))
            function.addFnAttr(Attribute::NoSanitizeCoverage);
        bool isAllowed =
            (!allowed || (hasFile(*allowed, module) && hasFunction(*allowed, function))) &&
            (aflAllowed.empty() || aflAllowed.has(function));
        if (!isAllowed && !isLeftOut(function)) {
            function.addFnAttr(Attribute::NoSanitizeCoverage);
            notAllowed.insert(&function);
        }
        anyLeftOut |= isLeftOut(function);
    }
    for (Function &function : module)
        if (anyLeftOut && !function.isDeclaration())
            keepApart(function, notAllowed);
}

bool isInstrumentable(const Function &function) {
    return !function.isDeclarationForLinker() && !function.isPresplitCoroutine() &&
           !function.hasFnAttribute(Attribute::Naked) && !isLeftOut(function);
}

} // namespace mirage
