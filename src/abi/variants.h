/* The variants of a target: one table, which the plugin, the runtime and the fuzzer all expand.
 *
 * A new row adds a lane to the channel, and so raises MIRAGE_ABI_VERSION. */
#ifndef MIRAGE_ABI_VARIANTS_H
#define MIRAGE_ABI_VARIANTS_H

#include <string.h>

/* Each row is X(constant, name, pass, hooks, time, memory).
 *
 *   name          in small letters: the value of MIRAGE_VARIANT_ENV, and the end of its symbols
 *   pass          the plugin's VariantPass, which makes its form of each function
 *   hooks         the runtime's VariantHooks, which are called around each of its runs
 *   time, memory  what a run may use, as multiples of the user's limits */
#define MIRAGE_DERIVED_VARIANTS(X)                                                                 \
    X(MIRAGE_PHANTOM, "phantom", phantomPass, mirage_phantom_hooks, 4, 2)                          \
    X(MIRAGE_TAINT, "taint", taintPass, mirage_taint_hooks, 20, 6)

/* The source variant is the program's own code, so it needs neither a pass nor hooks. */
#define MIRAGE_VARIANTS(X) X(MIRAGE_SOURCE, "source", , , 1, 1) MIRAGE_DERIVED_VARIANTS(X)

#define MIRAGE_VARIANT_CONSTANT(constant, ...) constant,
#define MIRAGE_VARIANT_NAME(constant, name, ...) name,

typedef enum MirageVariant {
    MIRAGE_VARIANTS(MIRAGE_VARIANT_CONSTANT) MIRAGE_VARIANT_COUNT
} MirageVariant;

/* A function has a *form* for each variant, and one more: the source variant with memory checks.
 * A module's mode byte holds the number of the form that runs. */
#define MIRAGE_CHECKED_FORM ((unsigned)MIRAGE_VARIANT_COUNT)
#define MIRAGE_FORMS (MIRAGE_CHECKED_FORM + 1)

/* The symbol of a derived form is the source's, then this, and then the form's name. */
#define MIRAGE_VARIANT_MARK ".mirage."

/* Set to a form's name, makes a program execute that form. The fuzzer chooses among the variants
 * through the channel, and uses this only for the checks, which must begin before all else. */
#define MIRAGE_VARIANT_ENV "MIRAGE_VARIANT"
#define MIRAGE_CHECKED_NAME "checked"

static inline const char *mirage_variant_name(unsigned form) {
    static const char *const names[] = {MIRAGE_VARIANTS(MIRAGE_VARIANT_NAME) MIRAGE_CHECKED_NAME};
    return names[form];
}

/* The form that a function is, also if the linker has added to its symbol. */
static inline unsigned mirage_form_of_symbol(const char *symbol) {
    const char *mark = strstr(symbol, MIRAGE_VARIANT_MARK);
    for (unsigned form = MIRAGE_SOURCE + 1; mark && form < MIRAGE_FORMS; form++) {
        const char *name = mirage_variant_name(form);
        if (strncmp(mark + strlen(MIRAGE_VARIANT_MARK), name, strlen(name)) == 0)
            return form;
    }
    return MIRAGE_SOURCE;
}

#endif
