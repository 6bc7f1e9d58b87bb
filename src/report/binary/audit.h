/* An audit as people and as programs read it. */
#ifndef MIRAGE_REPORT_BINARY_AUDIT_H
#define MIRAGE_REPORT_BINARY_AUDIT_H

#include "audit/summary.h"

/* The totals, the worst functions, and the faults if the summary lists them. */
void audit_add_text(const Summary *summary, Buffer *text);

/* The totals, every function and every fault, as one object. */
void audit_add_json(const Summary *summary, Buffer *text);

#endif
