/* Writes the unwind tables of the new file: exception tables, .eh_frame and .eh_frame_hdr. They
 * describe the old code as well as the moved. */
#ifndef MIRAGE_REPAIR_UNWIND_FRAMES_H
#define MIRAGE_REPAIR_UNWIND_FRAMES_H

#include "repair/rewrite/assembly.h"
#include "repair/rewrite/output.h"
#include "repair/rewrite/placement.h"

/* Whether `frames_write` can describe a function at this placement. */
bool frames_can_follow(const Image *image, const Function *function, const Placement *placement,
                       const StackNotes *notes);

/* Adds the tables behind the code in `assembly`, and says in `segment` where they are. */
bool frames_write(const Code *code, const Placement *placements, Assembly *assembly,
                  Segment *segment, Error *error);

#endif
