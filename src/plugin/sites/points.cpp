#include "plugin/sites/points.h"

#include <llvm/IR/Constant.h>

using namespace llvm;

namespace mirage {
namespace {

template <typename T> void remap(T *&value, ValueToValueMapTy &clone) {
    value = cast<T>(clone.lookup(value));
}

void remap(WeakTrackingVH &value, ValueToValueMapTy &clone) {
    if (value && !isa<Constant>(value))
        value = clone.lookup(value);
}

} // namespace

bool IrSite::solvable() const {
    return record.kind == MIRAGE_SITE_MEMORY || !right || !right->getType()->isPointerTy() ||
           !isa<Constant>(right);
}

Points Points::in(ValueToValueMapTy &clone) const {
    Points points = *this;
    for (BlockEntry &entry : points.entries)
        remap(entry.block, clone);
    for (Lookup &lookup : points.lookups)
        remap(lookup.load, clone);
    for (Located &hazard : points.hazards)
        if (hazard.instruction)
            hazard.instruction = clone.lookup(hazard.instruction);
    for (IrSite &site : points.sites) {
        for (WeakTrackingVH *value : {&site.left, &site.right, &site.leftLimit, &site.rightLimit,
                                      &site.condition, &site.reached})
            remap(*value, clone);
        remap(site.evaluation, clone);
        remap(site.probe, clone);
    }
    return points;
}

} // namespace mirage
