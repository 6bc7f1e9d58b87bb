#include "plugin/module/afl_list.h"

#include "plugin/module/source_files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

#include <fnmatch.h>

using namespace llvm;

namespace mirage {
namespace {

/* A demangled name's spaces are not the user's to get right. */
std::string withoutSpaces(StringRef text) {
    std::string kept;
    copy_if(text, std::back_inserter(kept), [](char letter) { return !isSpace(letter); });
    return kept;
}

bool matchesAnyPattern(const std::vector<std::string> &patterns, StringRef name) {
    std::string bare = withoutSpaces(name);
    return any_of(patterns, [&](const std::string &pattern) {
        return fnmatch(pattern.c_str(), bare.c_str(), 0) == 0;
    });
}

std::string nameWithoutParameters(const std::string &mangled) {
    ItaniumPartialDemangler demangler;
    char *name = demangler.partialDemangle(mangled.c_str())
                     ? nullptr
                     : demangler.getFunctionName(nullptr, nullptr);
    std::string result = name ? name : mangled;
    std::free(name);
    return result;
}

} // namespace

Expected<AflList> AflList::parse(StringRef text) {
    AflList list;
    for (unsigned number = 1; !text.empty(); number++) {
        auto [whole, rest] = text.split('\n');
        text = rest;
        std::string bare = withoutSpaces(whole.split('#').first);
        StringRef line = bare;
        bool isFunction = line.consume_front("fun:") || line.consume_front("function:");
        bool isFile = !isFunction && (line.consume_front("src:") || line.consume_front("source:"));
        if (!isFunction && line.contains(':'))
            return createStringError(inconvertibleErrorCode(),
                                     "line %u has a colon, but does not start with fun:", number);
        if (line.empty())
            continue;
        if (isFile || (!isFunction && line.find_first_of("/.") != StringRef::npos))
            list.files.push_back("*" + line.str());
        else
            list.functions.push_back(line.str());
    }
    return list;
}

bool AflList::has(const Function &function) const {
    std::string name = function.getName().str();
    if (!functions.empty() &&
        (matchesAnyPattern(functions, name) || matchesAnyPattern(functions, demangle(name)) ||
         matchesAnyPattern(functions, nameWithoutParameters(name))))
        return true;
    const DISubprogram *source = function.getSubprogram();
    if (!source || !source->getFile())
        return matchesAnyPattern(files, function.getParent()->getSourceFileName());
    return matchesAnyPattern(files, source->getFilename()) ||
           matchesAnyPattern(files, pathOf(*source->getFile()));
}

} // namespace mirage
