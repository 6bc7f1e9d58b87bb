/* Has the taint variant report its hazards (abi/hazards.h), and the objects that they are about. */
#ifndef MIRAGE_PLUGIN_HAZARDS_HAZARDS_H
#define MIRAGE_PLUGIN_HAZARDS_HAZARDS_H

#include "plugin/sites/points.h"
#include "plugin/taint/labels.h"

namespace mirage {

/* The instructions of the source variant that may be hazards, with the lines that clones lack. */
std::vector<Located> findHazards(llvm::Function &source);

/* An instruction, and the one of the program's own that follows it. */
struct HazardPlace {
    llvm::Instruction *instruction, *next;
    const llvm::DILocation *location;
};

/* Comes before any code for labels is emitted, so that a hazard's hook can follow all of that. */
std::vector<HazardPlace> placeHazards(llvm::ArrayRef<Located> candidates);

/* Comes when every value has its label. */
void watchHazards(Labels &labels, llvm::Function &variant, llvm::ArrayRef<HazardPlace> places);

} // namespace mirage

#endif
