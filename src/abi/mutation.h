/* How the fuzzer has a custom mutator work for it, in the process that holds the mutator.
 *
 * That is a harness with `LLVMFuzzerCustomMutator`, or the host of AFL++'s libraries. While `task`
 * is set, a run does that task in place of testing its input, and then clears it. */
#ifndef MIRAGE_ABI_MUTATION_H
#define MIRAGE_ABI_MUTATION_H

#include "abi/version.h"

#include <stdint.h>

#define MIRAGE_MAX_PIECES 1024U
#define MIRAGE_MAX_TOKENS 4096U
/* Pieces are added while less than this is used, so there is always room for the largest. */
#define MIRAGE_PIECE_BYTES (4U * MIRAGE_MAX_INPUT)

/* What the mutators of a process can do. */
enum {
    MIRAGE_MUTATES = 1,
    MIRAGE_POST_PROCESSES = 2,
    MIRAGE_TRIMS = 4,
    MIRAGE_WANTS_HAVOC = 8 /* its mutations are meant to be stacked with the fuzzer's */
};

typedef enum MirageTask {
    MIRAGE_TASK_NONE,
    MIRAGE_TASK_MUTATE,       /* makes mutants of the first piece; the others are partners */
    MIRAGE_TASK_MUTATE_MORE,  /* goes on with that, after the last task has set `more` */
    MIRAGE_TASK_POST_PROCESS, /* makes one piece of each, from number `made.count` on */
    MIRAGE_TASK_TRIM,         /* makes a shorter form of the first piece, or nothing */
    MIRAGE_TASK_TRIM_KEPT,    /* the next such form, after the fuzzer has kept the last */
    MIRAGE_TASK_TRIM_REFUSED,
    MIRAGE_TASK_FINISH
} MirageTask;

/* The size of a post-processed piece that must not be run. */
#define MIRAGE_DROPPED UINT32_MAX

typedef struct MiragePiece {
    uint32_t offset, size;
} MiragePiece;

typedef struct MiragePieces {
    uint32_t count, used;
    MiragePiece items[MIRAGE_MAX_PIECES];
    uint8_t bytes[MIRAGE_PIECE_BYTES + MIRAGE_MAX_INPUT];
} MiragePieces;

typedef struct MirageToken {
    uint8_t size;
    uint8_t bytes[63];
} MirageToken;

typedef struct MirageTokens {
    uint32_t count;
    MirageToken items[MIRAGE_MAX_TOKENS];
} MirageTokens;

typedef struct MirageMutationArea {
    uint32_t abilities; /* from the target, as it starts */
    uint32_t task;
    uint32_t entry;  /* the number of the first piece in the corpus */
    uint32_t wanted; /* mutants, unless the mutator knows better */
    uint32_t capacity;
    uint32_t more;
    uint64_t seed;
    MirageTokens tokens;     /* for `LLVMFuzzerMutate` */
    MirageTokens own_tokens; /* from a binary into which AFL++ has put a dictionary */
    MiragePieces given, made;
} MirageMutationArea;

#endif
