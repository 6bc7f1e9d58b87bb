/* Keeps one record for each hazard and caller in a taint run, and knows how far that has read. */
#ifndef MIRAGE_RUNTIME_HAZARDS_RECORDS_H
#define MIRAGE_RUNTIME_HAZARDS_RECORDS_H

#include "runtime/taint/label.h"
#include "runtime/x86_64/frame.h"

/* What one hazard has done in this run. */
typedef struct HazardState {
    const MirageHazardSite *site;
    uintptr_t caller;
    uint32_t generation;
    uint32_t record; /* its index plus 1, or 0 */
    uint32_t offers;
    int64_t score; /* of the recorded occurrence */

    /* For the hooks of accesses: the latest, and the first since the input last moved on. */
    uint32_t hint;
    uintptr_t object;
    int64_t latest, anchor;
    uint32_t position;
    MirageInputPart consumed;
    uint32_t gain, pace;
} HazardState;

void mirage_hazard_records_start(void);
void mirage_hazard_records_begin(void);

/* `frame` is that of the site's function, or NULL if callers make no difference. Returns NULL if
 * there is no room. */
HazardState *mirage_hazard_state(const MirageHazardSite *site, const FrameRecord *frame);

/* An emptied record for this occurrence, or NULL if an earlier one had a higher score. A run that
 * samples goes by chance in place of the score, among the occurrences that `stand_alone`. */
MirageHazard *mirage_hazard_record(HazardState *state, int64_t score, bool stands_alone);

void mirage_hazard_set_operand(MirageHazard *record, unsigned operand, LabelledValue value);

/* The offset that follows the field behind a label, or 0 if that is not one short field. */
static inline uint32_t mirage_hazard_position(MirageLabel label) {
    const uint32_t longest = 32;
    const MirageNode *node = mirage_label_node(label);
    if (node)
        return node->first <= node->last && node->last - node->first < longest ? node->last + 1 : 0;
    return mirage_label_is_input(label) ? label : 0;
}

#endif
