/* Where runs failed, as the runtime records it in the channel. */
#ifndef MIRAGE_ABI_FAILURE_H
#define MIRAGE_ABI_FAILURE_H

#include <stdint.h>

#define MIRAGE_MAX_FRAMES 64U
#define MIRAGE_MAX_PATH 1024U
#define MIRAGE_MAX_STACKS 64U

typedef struct MirageFrame {
    uint64_t address;
    char module[MIRAGE_MAX_PATH];
} MirageFrame;

typedef struct MirageStack {
    uint64_t signature; /* as in the result of the runs that had this stack */
    uint32_t overflowed;
    uint32_t frame_count;
    MirageFrame frames[MIRAGE_MAX_FRAMES];
} MirageStack;

typedef struct MirageFailure {
    uint64_t signature;   /* of the current run's place */
    uint32_t finds_leaks; /* LeakSanitizer is linked in */
    /* A fresh run fills in the first. Otherwise the source variant's crashes are kept by signature,
     * since one that does not recur leaves no other evidence. */
    MirageStack stacks[MIRAGE_MAX_STACKS];
} MirageFailure;

#endif
