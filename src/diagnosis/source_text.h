/* Reads lines of the target's source files, which are untrusted. */
#ifndef MIRAGE_DIAGNOSIS_SOURCE_TEXT_H
#define MIRAGE_DIAGNOSIS_SOURCE_TEXT_H

/* One printable line without its indentation, which the caller frees. NULL if there is no such
 * file or line. `path` may be NULL. */
char *source_text(const char *path, unsigned line);

#endif
