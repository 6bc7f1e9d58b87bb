/* A list of files and functions in the format of AFL_LLVM_ALLOWLIST and AFL_LLVM_DENYLIST. */
#ifndef MIRAGE_PLUGIN_MODULE_AFL_LIST_H
#define MIRAGE_PLUGIN_MODULE_AFL_LIST_H

#include <llvm/IR/Function.h>
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace mirage {

class AflList {
public:
    /* `text` has LF line ends. The error names the line that is wrong. */
    static llvm::Expected<AflList> parse(llvm::StringRef text);

    bool empty() const { return files.empty() && functions.empty(); }

    /* Whether it names the function, or the file that defines it. */
    bool has(const llvm::Function &function) const;

private:
    std::vector<std::string> files, functions; /* shell patterns */
};

} // namespace mirage

#endif
