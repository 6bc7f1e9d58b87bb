/* Reads the arguments that are meant for the linker, however they are passed to it. */
#ifndef MIRAGE_CC_LINK_LINKER_WORDS_H
#define MIRAGE_CC_LINK_LINKER_WORDS_H

#include <stdbool.h>

/* What the linker's next argument is. */
typedef enum LinkerValue {
    LINKER_OTHER,
    LINKER_VERSION_SCRIPT,
    LINKER_SCRIPT,
    LINKER_OUTPUT
} LinkerValue;

/* Starts as zeros but for `amend_scripts`, and notes what the words ask for. */
typedef struct LinkerWords {
    bool amend_scripts; /* as cc/link/exports.h describes */
    bool is_library, is_partial;
    bool harness; /* a fuzzer's archive with a main() is among them */
    bool names_libc, names_start_file;
    bool own_layout; /* a linker script, or an address for the code */
    char *output;    /* which its owner frees */
    LinkerValue next;
} LinkerWords;

/* These return what the linker gets in place of a word, or NULL for nothing. The caller frees it.
 */

char *linker_words_read(LinkerWords *linker, const char *word);
/* What follows "-Wl,". The result has that in front. */
char *linker_words_read_list(LinkerWords *linker, const char *list);
char *linker_words_read_input(LinkerWords *linker, const char *path);
/* `value` is the end of `word`. */
char *linker_words_read_value(LinkerWords *linker, LinkerValue kind, const char *word,
                              const char *value);

/* Whether "-l" and `name` stand for another fuzzer's archive, and are to be left out. */
bool linker_words_is_engine(LinkerWords *linker, const char *name);

#endif
