/* The build renames nothing in this file. */
#include "runtime/libc/linked.h"

#define LINKED_ROW(name) name,

const LinkedFunctions mirage_linked = {LINKED_FOR_HOOKS(LINKED_ROW)
                                           LINKED_FOR_WRAPPERS(LINKED_ROW)};
