/* What the phantom variant records about the states that a run goes through.
 *
 * A *variable* is a place that the plugin has found to carry a value from one step of a program to
 * the next. A *view* says what makes a state: the values of a few variables, the distances at a few
 * conditions, or the user's annotations. The runtime notes each state of the view that is not in
 * its table, or that a run reaches at less cost. */
#ifndef MIRAGE_ABI_STATE_STATES_H
#define MIRAGE_ABI_STATE_STATES_H

#include <stdint.h>

/* A variable's number is a hash. It has this bit if the variable only counts a loop's passes. */
#define MIRAGE_PASS_COUNT (1U << 16)
#define MIRAGE_VARIABLES (2 * MIRAGE_PASS_COUNT)

/* `const uint8_t *`: points to the area's `watched`. Where a variable's byte is set, compiled code
 * calls `void hook(uint32_t variable, uint32_t place, uint64_t element, int64_t value)`. Writes at
 * one place happen together, and `element` is 0 unless the variable is an array. */
#define MIRAGE_WATCHED_SYMBOL "__mirage_phantom_watched"
#define MIRAGE_VARIABLE_HOOK "__mirage_phantom_variable"

#define MIRAGE_MAX_MEMBERS 12U
#define MIRAGE_MAX_STATE_NOTES 4096U
#define MIRAGE_MAX_SURVEYED 2048U
#define MIRAGE_KNOWN_STATES (1U << 16)
#define MIRAGE_REMEMBERED_VALUES (1U << 14)
/* The cost of a state is the steps that led to it, above the input's size in so many bits. */
#define MIRAGE_COST_SIZE_BITS 25U

typedef enum MirageViewKind {
    MIRAGE_VIEW_NONE,
    MIRAGE_VIEW_SURVEY, /* has no states, but gathers a MirageVariableUse for each variable */
    MIRAGE_VIEW_VARIABLES,
    MIRAGE_VIEW_CONDITIONS, /* its members are the phantom's slopes */
    MIRAGE_VIEW_ANNOTATIONS,
    MIRAGE_VIEW_KINDS
} MirageViewKind;

/* How finely a view tells a variable's values apart. */
typedef struct MirageMember {
    uint32_t variable;
    uint8_t is_rough; /* large values count only by their size */
    uint8_t period;   /* if not 0, values count by their remainder */
} MirageMember;

typedef struct MirageView {
    uint32_t kind;
    uint32_t transitions; /* a state is told apart by the one before it too */
    uint32_t most_gap;    /* states with more are left out */
    uint32_t member_count;
    MirageMember members[MIRAGE_MAX_MEMBERS];
} MirageView;

typedef struct MirageState {
    uint64_t key;  /* never 0 */
    uint64_t cost; /* for a maximum, the complement of its value */
} MirageState;

typedef struct MirageStateNote {
    MirageState state;
    uint32_t gap; /* the sum of the distances at the view's conditions */
    uint16_t run; /* its place in the batch */
    uint16_t is_maximum;
    uint16_t marks[MIRAGE_MAX_MEMBERS]; /* a hash of each member's value */
} MirageStateNote;

typedef struct MirageVariableUse {
    uint32_t variable;
    uint32_t rises, falls; /* within runs */
    uint32_t generation;   /* the runtime's own, like `last` */
    int64_t last;
    uint64_t values; /* a bit for each hash */
} MirageVariableUse;

/* The runtime's own. It is shared because another process may end the run. */
typedef struct MirageStateRun {
    uint32_t kind; /* that of the view, while a run lasts */
    uint32_t generation, number, size;
    uint32_t place, written; /* a bit for each member, since the last state */
    uint32_t has_changed, new_states;
    uint32_t context, has_had_context;
    uint64_t steps, previous, stack;
    int64_t values[MIRAGE_MAX_MEMBERS];
    struct {
        uint64_t key;
        int64_t value;
    } remembered[MIRAGE_REMEMBERED_VALUES];
} MirageStateRun;

typedef struct MirageStateArea {
    MirageView view; /* from the fuzzer */
    /* Likewise. With a key, nothing is noted, and a run that reaches it sets `has_wanted`. */
    MirageState wanted;
    uint32_t has_wanted;
    uint32_t is_annotated;          /* a run has passed an annotation */
    uint32_t note_count, use_count; /* reset by the fuzzer */
    MirageStateNote notes[MIRAGE_MAX_STATE_NOTES];
    MirageVariableUse uses[MIRAGE_MAX_SURVEYED]; /* in the order of their first writes */
    uint16_t use_of[MIRAGE_VARIABLES];           /* an index, which holds only if that use agrees */
    uint8_t watched[MIRAGE_VARIABLES];           /* from the fuzzer: 1 more than a member's index */
    MirageStateRun run;
    MirageState known[MIRAGE_VIEW_KINDS][MIRAGE_KNOWN_STATES]; /* the fuzzer may empty a table */
} MirageStateArea;

#endif
