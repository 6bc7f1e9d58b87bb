#include "plugin/hazards/site_table.h"

#include "abi/variants.h"
#include "plugin/module/registration.h"
#include "plugin/module/source_files.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/DJB.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace mirage {

uint32_t HazardTable::addName(StringRef name) {
    auto [known, added] = nameOffsets.try_emplace(name, names.size());
    if (added)
        names.append(name).push_back('\0');
    return known->second;
}

void HazardTable::add(MirageHazardSite site, const DILocation *location) {
    const DIFile *file = location ? location->getFile() : nullptr;
    auto [known, added] = fileOffsets.try_emplace(file);
    if (added)
        known->second = addName(file ? pathOf(*file) : owner.getParent()->getSourceFileName());
    site.file = known->second;
    site.function = addName(location ? location->getScope()->getSubprogram()->getName()
                                     : owner.getName().split(MIRAGE_VARIANT_MARK).first);
    site.line = location ? location->getLine() : 0;
    sites.push_back(site);
}

Constant *HazardTable::finish() {
    if (sites.empty())
        return nullptr;
    Module &module = *owner.getParent();
    uint32_t key =
        djbHash(owner.getName(), djbHash(sys::path::filename(module.getSourceFileName())));
    size_t toNames = sites.size() * sizeof(MirageHazardSite);
    std::string bytes;
    for (MirageHazardSite site : sites) {
        site.key = key = key * 0x9e3779b1U + 1;
        site.file += toNames;
        site.function += toNames;
        bytes.append(reinterpret_cast<const char *>(&site), sizeof site);
        toNames -= sizeof site;
    }
    bytes += names;
    GlobalVariable *table = addArray(module, "mirage.hazards", "", bytes.size(), owner.getComdat());
    table->setInitializer(ConstantDataArray::getString(module.getContext(), bytes, false));
    table->setExternallyInitialized(false);
    table->setConstant(true);
    table->setAlignment(Align(alignof(MirageHazardSite)));
    return table;
}

} // namespace mirage
