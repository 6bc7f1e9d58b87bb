/* Redirects the calls that loaded images make through their linkage tables. */
#ifndef MIRAGE_RUNTIME_BASE_LINKAGE_H
#define MIRAGE_RUNTIME_BASE_LINKAGE_H

#include "runtime/base/runtime.h"

typedef struct Import {
    const char *name;
    const void *function;        /* unless the loader has yet to look it up */
    bool is_imported_by_library; /* and not one that the library has itself */
    const char *importer;        /* its path, which is empty for the program */
    bool is_importer_instrumented;
} Import;

/* Returns the function to be called instead, or NULL. */
typedef void *ImportChooser(const Import *import, void *context);

void mirage_linkage_visit(ImportChooser *choose, void *context);

/* Returns whether any table is bound to `function`. With NULL for a replacement it only looks. */
bool mirage_linkage_redirect(const void *function, void *replacement);

#endif
