/* Audits a binary: its probes, the blocks that have none or several, and its blind branches. */
#ifndef MIRAGE_AUDIT_AUDIT_H
#define MIRAGE_AUDIT_AUDIT_H

#include "audit/result.h"

/* The image must outlive the result. `probe_calls` holds the names of further hooks. Returns NULL
 * if the binary is corrupt or has no probe; the error does not name the file. */
Audit *audit_run(const Image *image, const PathList *probe_calls, Error *error);
void audit_free(Audit *audit);

#endif
