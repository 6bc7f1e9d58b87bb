/* Reads the INI syntax of OSS-Fuzz's NAME.options. */
#ifndef MIRAGE_CLI_HARNESS_OPTIONS_FILE_H
#define MIRAGE_CLI_HARNESS_OPTIONS_FILE_H

#include "base/file.h"

#define OPTIONS_FILE_MAX_BYTES 65536U

typedef struct FileOption {
    char *section, *key; /* in lower case */
    char *value;
    size_t line;
} FileOption;

/* Owns its strings. Has each key of a section once, with its last value. Starts as `{0}`. */
typedef LIST(FileOption) OptionsFile;

/* `path` is for the messages. The caller frees `file` either way. */
bool options_file_parse(OptionsFile *file, const char *path, Bytes text, Error *error);
void options_file_free(OptionsFile *file);

#endif
