/* Has a command that runs a corpus show one output folder, or each harness of a suite. */
#ifndef MIRAGE_CLI_TARGET_FOLDER_VIEW_H
#define MIRAGE_CLI_TARGET_FOLDER_VIEW_H

#include "cli/target/opened_folder.h"
#include "store/suite.h"

/* Looks at the folder of one target. Fills `json`, an empty object, or for people `text`. */
typedef bool FolderView(OpenedFolder *folder, Arguments *arguments, void *context, json_t *json,
                        Buffer *text, Error *error);

/* Calls `view` for one harness of a suite, and leaves the working folder and `arguments` as they
 * were. */
bool folder_view_member(const SuiteMember *member, const Arguments *arguments, FolderView *view,
                        void *context, json_t *json, Buffer *text, Error *error);

/* Refuses a target after -- for a suite, which has many. */
bool folder_view_check(const OpenedFolder *folder, const Arguments *arguments, Error *error);

/* Adds what the command prints. In a suite, a harness for which `view` fails hides no other, but
 * makes this fail in the end. */
bool folder_view_all(OpenedFolder *folder, Arguments *arguments, FolderView *view, void *context,
                     Buffer *text, Error *error);

#endif
