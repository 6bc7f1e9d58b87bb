/* Hazards: the places at which a run could fail without taking any new branch.
 *
 * They have no probe and no control byte. Only the taint variant knows of them, and it logs them
 * only on request. */
#ifndef MIRAGE_ABI_HAZARDS_H
#define MIRAGE_ABI_HAZARDS_H

#include <stdint.h>

#define MIRAGE_MAX_HAZARDS (1U << 13)

typedef enum MirageHazardKind {
    MIRAGE_HAZARD_INDEX,  /* a load or a store, against the bounds of its object */
    MIRAGE_HAZARD_LENGTH, /* likewise, by a function that is given a length */
    MIRAGE_HAZARD_STRING, /* likewise, by one that writes a string */
    MIRAGE_HAZARD_ALLOCATION,
    MIRAGE_HAZARD_DIVISOR,
    MIRAGE_HAZARD_NULL, /* a pointer that is used without a test */
    MIRAGE_HAZARD_RECURSION,
    MIRAGE_HAZARD_KINDS
} MirageHazardKind;

/* What the plugin knows of one. Those of a function lie together, and their names follow. */
typedef struct MirageHazardSite {
    uint32_t key;            /* the same in every process */
    uint32_t file, function; /* from this record's address to those of the names */
    uint32_t line;           /* 0 without debug information */
    uint32_t object_size;    /* if the base pointer is a variable's address, and else 0 */
    uint32_t stride;         /* bytes for each step of the amount */
    uint8_t width;           /* bytes that a load or a store takes */
    uint8_t amount_bits;     /* with fewer than 64, an index is extended with its sign */
    uint8_t kind, writes;
} MirageHazardSite;

/* What a run is asked to log. A site gets one record for each caller of its function. */
typedef enum MirageHazardMode {
    MIRAGE_HAZARDS_OFF,
    MIRAGE_HAZARDS_NEAREST,
    MIRAGE_HAZARDS_NAMED,  /* the same, with the sites' names */
    MIRAGE_HAZARDS_SAMPLED /* this and any greater number seed a choice among the occurrences */
} MirageHazardMode;

/* The values that decide a hazard. */
enum {
    MIRAGE_HAZARD_POINTER,
    MIRAGE_HAZARD_AMOUNT, /* an index, a length or a divisor */
    MIRAGE_HAZARD_SIZE,   /* of the object; 0 if that is not known */
    MIRAGE_HAZARD_OPERANDS
};

/* The input's bytes from `start` up to `end`. Empty if there is no such part. */
typedef struct MirageInputPart {
    uint32_t start, end;
} MirageInputPart;

/* One occurrence of a hazard. */
typedef struct MirageHazard {
    uint64_t key; /* of its site and its caller */
    uint64_t value[MIRAGE_HAZARD_OPERANDS];
    uint32_t label[MIRAGE_HAZARD_OPERANDS];
    /* The compares that were logged before it, or for a pointer before that was set. */
    uint32_t compares;
    /* Where the access starts and ends in its object. A recursion ends at its depth in calls. */
    int64_t start, end;
    uint32_t stride;
    uint32_t pace; /* how far the access has moved since the last one, if that was forwards */
    /* What was read while `end` rose by `gain`. For a pointer, from its setting to its use. */
    MirageInputPart consumed;
    uint32_t gain;
    MirageInputPart rest; /* what the object holds, from a byte that was read to its end */
    uint32_t line;
    uint32_t file, function; /* offsets in the arena, or UINT32_MAX */
    uint8_t kind, writes, amount_bits;
} MirageHazard;

#endif
