/* How an instrumented program or shared library introduces itself to the runtime.
 *
 * Compiled code refers to the runtime through weak symbols alone, and the source variant does not
 * refer to it at all. So a library links with `-z defs` and loads into any program. */
#ifndef MIRAGE_ABI_MODULE_H
#define MIRAGE_ABI_MODULE_H

#include <stdint.h>

/* The three writable sections follow one another and each starts on a page. That gives counters
 * and controls pages of their own, which the runtime replaces with shared ones. Their names are in
 * the same order, since mold sorts by name. */
#define MIRAGE_COUNTERS_SECTION "__mirage_cntrs"
#define MIRAGE_CONTROLS_SECTION "__mirage_controls"
#define MIRAGE_FENCE_SECTION "__mirage_fence"
#define MIRAGE_TABLE_SECTION "__mirage_sites"
/* The runtime's note. Linker scripts often discard all sections whose names start with ".note".
 * Under another name, only a reference to its symbol keeps gold from collecting it. */
#define MIRAGE_NOTE_SECTION "__mirage_note"
#define MIRAGE_NOTE_SYMBOL "mirage_note"
#define MIRAGE_PAGE 4096U

/* What the third starts with. */
typedef struct MirageFence {
    uint8_t mode;
    int32_t constructor; /* from this structure's start; mirage-cc checks that it will run */
} MirageFence;

typedef struct MirageModule {
    uint64_t abi_version;
    uint8_t *mode; /* the number of a form, tested on entry to every public function */
    uint8_t *counters, *counters_end;
    uint8_t *controls, *controls_end;
    const uint8_t *fence;
    const uint8_t *table, *table_end; /* units, as abi/sites.h lays them out */
} MirageModule;

/* `void __mirage_register(const MirageModule *)`, called once by each module's first constructor,
 * after those of the sanitizers. */
#define MIRAGE_REGISTER_HOOK "__mirage_register"
#define MIRAGE_CONSTRUCTOR_PRIORITY 2

/* The bits of a site's control byte, which the fuzzer writes between runs. */
enum {
    MIRAGE_WATCH = 1,       /* phantom: evaluate the site's hoisted copy and score it */
    MIRAGE_LOG_HOISTED = 2, /* taint: evaluate the hoisted copy and log it */
    MIRAGE_LOG_ALWAYS = 4,  /* taint: log the site even where its operands have no label */
    MIRAGE_FORCE = 8,       /* phantom and taint: a forcible site finds its operands equal */
    MIRAGE_FAULTY = 16      /* set by the runtime: the hoisted copy keeps raising signals */
};

#endif
