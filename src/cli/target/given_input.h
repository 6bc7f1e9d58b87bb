/* The one input that `repro` and `tmin` are about, and the build that it is run on. */
#ifndef MIRAGE_CLI_TARGET_GIVEN_INPUT_H
#define MIRAGE_CLI_TARGET_GIVEN_INPUT_H

#include "cli/target/chosen_target.h"
#include "triage/confirmation.h"

/* Starts as `{0}`. */
typedef struct GivenInput {
    char *path; /* absolute */
    Buffer input;
    const Sequence *earlier; /* that it needs, or NULL */
    Bug known;               /* the bug in whose folder it lies; without an ID if there is none */
    BugDetails details;      /* of that bug */
    ChosenTarget chosen;
    Binary binary;
    Symboliser *symboliser;
} GivenInput;

/* The operand is a file, a bug's folder, or the ID of a bug in an output folder that is in the
 * working folder. An input in an output folder needs no target. This may change the working
 * folder, as `chosen_target_settle` says. The caller closes `given` either way. */
bool given_input_open(GivenInput *given, Arguments *arguments, Error *error);
void given_input_close(GivenInput *given);

/* Runs it until it fails. `observed` is NULL if it never did, and the known bug's if that is among
 * them. The caller closes `confirmation` either way. */
bool given_input_confirm(GivenInput *given, Confirmation *confirmation,
                         const ObservedBug **observed, Bug *bug, Error *error);

#endif
