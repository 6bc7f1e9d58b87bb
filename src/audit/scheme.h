/* Names a binary's instrumentation, and finds the places through which its probes count. */
#ifndef MIRAGE_AUDIT_SCHEME_H
#define MIRAGE_AUDIT_SCHEME_H

#include "base/file.h"
#include "elf/code.h"
#include "elf/values.h"

/* How a probe counts. `map` is the pointer at Scheme.area_pointer. */
typedef enum ProbeKind {
    PROBE_AFL_GCC,         /* calls __afl_maybe_log, with the block's number in rcx */
    PROBE_AFL_CLASSIC,     /* map[previous ^ number]++, previous = number >> 1 */
    PROBE_AFL_PCGUARD,     /* map[*guard]++ */
    PROBE_AFL_LTO,         /* map[number]++ */
    PROBE_SANCOV_GUARD,    /* calls __sanitizer_cov_trace_pc_guard(guard) */
    PROBE_SANCOV_COUNTERS, /* increments a byte of __sancov_cntrs */
    PROBE_MIRAGE,          /* increments or sets a byte of __mirage_cntrs */
    PROBE_CALL,            /* calls a hook that the user named, or __sanitizer_cov_trace_pc */
    PROBE_KIND_COUNT
} ProbeKind;

typedef struct CoverageHook {
    uint64_t address; /* as code_callee gives it */
    ProbeKind kind;
    uint64_t area_pointer, previous; /* each copy of afl-gcc's hook has its own two variables */
} CoverageHook;

/* Addresses are 0 and spans empty for what the binary lacks. */
typedef struct Scheme {
    /* Of the map's pointer (see area.h), and from IMAGE_IMPORTS on if another module defines it.
     * For afl-gcc it is that of one copy of the hook, and NULL until that copy's first call. */
    uint64_t area_pointer;
    /* afl-gcc's __afl_prev_loc, of 8 bytes. That of afl-clang-fast is thread-local and of 4 bytes:
     * ask image_symbol for it, as for __afl_final_loc. */
    uint64_t previous;
    AddressSpan guards;       /* __sancov_guards */
    AddressSpan counters;     /* __mirage_cntrs or __sancov_cntrs */
    bool mirage;              /* which of them */
    LIST(CoverageHook) hooks; /* by address; afl-gcc has a copy of its hook in each object file */
    Focus focus;              /* all of these variables and sections */
} Scheme;

/* `probe_calls` holds names of symbols, and may be NULL. Fails if the binary lacks one of them. */
bool scheme_check_names(const Image *image, const PathList *probe_calls, Error *error);

/* False if the file can have no probe. It reads no code, which takes ten times the file's size. */
bool scheme_is_possible(const Image *image, const PathList *probe_calls);

void scheme_find(const Code *code, const PathList *probe_calls, Scheme *scheme);
void scheme_free(Scheme *scheme);

/* The hook at an address that code_callee gave, or NULL. */
const CoverageHook *scheme_hook(const Scheme *scheme, uint64_t callee);

/* "afl-gcc", "afl-classic", "afl-pcguard", "afl-lto", "sancov-guards", "sancov-counters", "mirage"
 * or "calls". */
const char *probe_kind_name(ProbeKind kind);

#endif
