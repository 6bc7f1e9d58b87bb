/* Tells the program's functions from those of its tools, and from Mirage's other variants. */
#ifndef MIRAGE_AUDIT_FUNCTION_ORIGIN_H
#define MIRAGE_AUDIT_FUNCTION_ORIGIN_H

#include "abi/variants.h"
#include "audit/result.h"

/* Whether this names a derived form of a function, which need not be read at all. */
bool function_origin_names_variant(const char *name);

/* The blocks that Mirage's dispatch takes up at the start of a public function, or 0. */
uint32_t function_origin_dispatches(const Scheme *scheme, const Function *function);

/* Sets FUNCTION_RUNTIME and FUNCTION_VARIANT. */
void function_origin_find(Audit *audit);

#endif
