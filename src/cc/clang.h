/* Tells which clang a path leads to, and what is installed beside it. */
#ifndef MIRAGE_CC_CLANG_H
#define MIRAGE_CC_CLANG_H

#include "base/error.h"
#include "cc/arguments.h"

typedef struct Clang {
    char *path;   /* what to run */
    char *prefix; /* holds its bin, include and lib */
    unsigned major;
} Clang;

/* From the files alone, which is quick. Returns false for anything but a clang's own executable or
 * a link to it, such as a script, ccache or mirage-cc under clang's name. */
bool clang_recognise(Clang *clang, const char *path, bool for_cxx);

/* Looks `name` up as a shell does, and passes over whatever is not recognised. */
bool clang_search(Clang *clang, const char *name, bool for_cxx);

/* The one that the user named. It is run if its files do not tell. */
bool clang_named(Clang *clang, const char *name, Error *error);

bool clang_is_from_conda(const Clang *clang);

/* Whether LLVM's headers of the same version are in its prefix. */
bool clang_has_headers(const Clang *clang);

/* The command that installs those headers, or NULL if none is known. The caller frees it. */
char *clang_headers_command(const Clang *clang);

/* The command that installs a supported clang on this system. */
const char *clang_install_command(void);

/* Adds the paths of the configuration files that it reads for `command`, which starts with the
 * clang and does not end with NULL. */
void clang_config_files(const Clang *clang, const CompilerArguments *command,
                        CompilerArguments *paths);

void clang_free(Clang *clang);

#endif
