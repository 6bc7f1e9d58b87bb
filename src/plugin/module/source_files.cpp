#include "plugin/module/source_files.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace mirage {

std::string pathOf(const DIFile &file) {
    SmallString<256> path;
    if (!sys::path::is_absolute(file.getFilename()))
        path = file.getDirectory();
    sys::path::append(path, file.getFilename());
    return path.str().str();
}

bool isSystemFile(const DIFile *file) {
    if (!file)
        return true;
    std::string path = pathOf(*file);
    StringRef text = path;
    return text.starts_with("/usr/include/") || text.contains("/include/c++/") ||
           text.contains("/lib/clang/") || text.contains("/lib/gcc/") ||
           text.contains("/sysroot/usr/include/");
}

DebugLoc ownLocation(const DebugLoc &location) {
    for (const DILocation *at = location; at; at = at->getInlinedAt())
        if (!isSystemFile(at->getFile()))
            return at;
    return location;
}

} // namespace mirage
