/* What the commands that read an output folder share. None of them locks or changes it. */
#ifndef MIRAGE_CLI_TARGET_OPEN_FOLDER_H
#define MIRAGE_CLI_TARGET_OPEN_FOLDER_H

#include "cli/meter.h"
#include "cli/target/chosen_target.h"
#include "cluster/mirror.h"
#include "survey/survey.h"

#include <jansson.h>

/* Starts as `{0}`. */
typedef struct OpenFolder {
    char *name;     /* as the user spelled it, but without a URL's secrets */
    Mirror *mirror; /* if it is a copy of a cluster's campaign */
    Store *store;
    ChosenTarget chosen;
    PathList inputs;
    Meter meter;
    Survey survey;
    PathList notes; /* for the user, on the survey */
} OpenFolder;

/* Opens the one operand, or the default. Of a cluster's URL, it copies as much as `depth` says. The
 * caller closes `folder` either way. */
bool folder_open(OpenFolder *folder, const Arguments *arguments, MirrorDepth depth, Error *error);
void folder_close(OpenFolder *folder);

/* Runs its corpus through the target that it remembers, or the one after "--". This may change the
 * working folder, as `chosen_target_settle` says. */
bool folder_survey(OpenFolder *folder, Arguments *arguments, Error *error);

/* After the survey: what `stuck_to_json` makes of the `limit` highest sites, or NULL. */
json_t *folder_find_stuck(OpenFolder *folder, size_t limit, Error *error);

/* Adds the notes to the JSON object, and returns it. */
json_t *folder_with_notes(const OpenFolder *folder, json_t *json);
void folder_add_notes(const OpenFolder *folder, Buffer *text);

/* The -n, or else `otherwise`. SIZE_MAX for all. */
size_t limit_of(const Arguments *arguments, size_t otherwise);

#endif
