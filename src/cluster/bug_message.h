/* What a host says of a bug that it has reproduced: the content of a RECORD_BUG. It is only ever
 * shown to people. Hosts believe nothing but their own runs of the input. */
#ifndef MIRAGE_CLUSTER_BUG_MESSAGE_H
#define MIRAGE_CLUSTER_BUG_MESSAGE_H

#include "base/hash.h"
#include "store/bugs/bug.h"

/* Names the input by its hash. The caller frees the text. */
char *bug_message_encode(const Bug *bug, const BugDetails *details);

/* `text` is untrusted. Fills in all but `details->input`, and the caller frees `details` either
 * way. The bug's ID is safe as the name of a folder. */
bool bug_message_decode(Bytes text, Bug *bug, BugDetails *details, HashName *input);

#endif
