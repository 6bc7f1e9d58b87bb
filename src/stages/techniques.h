/* The table of stages, and of all else that `--without` can turn off. The help text, the manual
 * pages and the stages of status.json follow from it. */
#ifndef MIRAGE_STAGES_TECHNIQUES_H
#define MIRAGE_STAGES_TECHNIQUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Technique {
    const char *name;
    /* One line of help. A row without it is a further stage of the earlier row with its name, and
     * shares that one's account and its place in `--without`. */
    const char *summary;
    const char *needs;         /* names, between spaces: it is off if any of them is */
    const struct Stage *stage; /* NULL if it takes no turns of its own */
    double least_share;        /* of the time, whatever the stage finds */
    const char *credits;       /* a stage whose work this one's finds also reward, or NULL */
    bool no_account;           /* it makes no runs, so status.json leaves it out */
    const char *rival; /* a stage that gets some of its least share by yielding more, or NULL */
} Technique;

/* A bit for each row. */
typedef uint64_t TechniqueSet;

#define MAX_TECHNIQUES 64U

/* The rows are those of the table, and then one for each solver. */
size_t technique_count(void);
Technique technique_at(size_t index);

/* Whether `--without` takes the row's name, and the help lists it. */
bool technique_can_turn_off(size_t index);

/* The rows with any of these names, which stand between spaces. */
TechniqueSet technique_set(const char *names);

/* `without`, and all that goes when those go. */
TechniqueSet technique_closure(TechniqueSet without);

#endif
