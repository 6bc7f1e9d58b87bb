/* Makes up a text that a format of `scanf` accepts. */
#ifndef MIRAGE_PLUGIN_SITES_SCANF_FORMATS_H
#define MIRAGE_PLUGIN_SITES_SCANF_FORMATS_H

#include <llvm/ADT/StringRef.h>

#include <string>

namespace mirage {

struct ScanfSample {
    std::string text;
    unsigned assignments = 0; /* what the call returns for it */
};

ScanfSample scanfSample(llvm::StringRef format);

} // namespace mirage

#endif
