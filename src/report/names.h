/* Turns what a target calls its functions and files into text for people. */
#ifndef MIRAGE_REPORT_NAMES_H
#define MIRAGE_REPORT_NAMES_H

#include "survey/sources.h"

/* Demangled, without parameters, and printable. The caller frees it. */
char *name_of_function(const char *symbol);

/* The folder that holds nearly all of a target's own files, with its last slash, or "". The caller
 * frees it. */
char *name_of_root(const Sources *sources);

/* A path, from that folder if it is in there, and printable. The caller frees it. */
char *name_of_file(const char *path, const char *root);

#endif
