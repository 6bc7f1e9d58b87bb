/* Finds the plugin that a clang can load. The installation has one for each version of LLVM that
 * its build found. For any other, one is compiled from the installed sources into the user's cache.
 */
#ifndef MIRAGE_CC_PLUGIN_H
#define MIRAGE_CC_PLUGIN_H

#include "cc/clang.h"

/* `library` is the folder of the plugins and the runtime. */

/* Whether there is one for that version, or the means to build it. */
bool plugin_is_obtainable(const char *library, const Clang *clang);

/* Returns its path, which the caller frees, or NULL. `is_known` says that the build has seen this
 * very clang. `announce` is called before the compiling, which takes a while. */
char *plugin_obtain(const char *library, const Clang *clang, bool is_known,
                    void (*announce)(const Clang *clang, const char *path), Error *error);

#endif
