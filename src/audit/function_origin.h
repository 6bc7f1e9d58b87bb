/* Tells the program's functions from those of its tools, and from Mirage's other variants. */
#ifndef MIRAGE_AUDIT_FUNCTION_ORIGIN_H
#define MIRAGE_AUDIT_FUNCTION_ORIGIN_H

#include "abi/variants.h"
#include "audit/result.h"

/* Blocks that Mirage's dispatch takes up at the start of a public function. */
#define DISPATCH_BLOCKS (MIRAGE_VARIANT_COUNT - 1U)

/* Whether this names a phantom or taint variant, which need not be read at all. */
bool function_origin_names_variant(const char *name);

bool function_origin_dispatches(const Scheme *scheme, const Function *function);

/* Sets FUNCTION_RUNTIME and FUNCTION_VARIANT. */
void function_origin_find(Audit *audit);

#endif
