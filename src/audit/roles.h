/* Decides which blocks count: not padding, dead code, or the checks that a compiler adds. */
#ifndef MIRAGE_AUDIT_ROLES_H
#define MIRAGE_AUDIT_ROLES_H

#include "audit/result.h"

/* Sets `role`, `head` and `checks` of each block, whose `probe_count` must be set. */
void roles_find(const Audit *audit, const Function *function, BlockAudit *blocks);

#endif
