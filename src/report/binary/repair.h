/* What a repair did and left alone, as people and as programs read it. */
#ifndef MIRAGE_REPORT_BINARY_REPAIR_H
#define MIRAGE_REPORT_BINARY_REPAIR_H

#include "repair/repair.h"

void repair_add_text(const Audit *audit, const Repair *repair, Buffer *text);
void repair_add_json(const Audit *audit, const Repair *repair, Buffer *text);

#endif
