/* The one input that `repro` and `tmin` are about, and the build that it is run on. */
#ifndef MIRAGE_CLI_EXHIBIT_H
#define MIRAGE_CLI_EXHIBIT_H

#include "cli/subject.h"
#include "triage/hearing.h"

/* Starts as `{0}`. */
typedef struct Exhibit {
    char *path; /* absolute */
    Buffer input;
    Bug known; /* the bug in whose folder it lies; without an ID if there is none */
    Subject subject;
    Binary binary;
    Symboliser *symboliser;
} Exhibit;

/* The operand is a file, a bug's folder, or the ID of a bug in an output folder that is in the
 * working folder. An input in an output folder needs no target. This may change the working
 * folder, as `subject_settle` says. The caller closes `exhibit` either way. */
bool exhibit_open(Exhibit *exhibit, Arguments *arguments, Error *error);
void exhibit_close(Exhibit *exhibit);

/* Runs it until it fails. `symptom` is NULL if it never did, and the known bug's if that is among
 * them. The caller closes `hearing` either way. */
bool exhibit_hear(Exhibit *exhibit, Hearing *hearing, const Symptom **symptom, Bug *bug,
                  Error *error);

#endif
