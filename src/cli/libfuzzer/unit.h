/* Finds, reads and writes the files of libFuzzer's corpora, which it calls units. */
#ifndef MIRAGE_CLI_LIBFUZZER_UNIT_H
#define MIRAGE_CLI_LIBFUZZER_UNIT_H

#include "cli/libfuzzer/job.h"

/* libFuzzer's name for an input: its SHA-1. */
typedef struct UnitName {
    char text[41];
} UnitName;

UnitName unit_name(Bytes input);

/* The file appears whole or not at all. */
bool unit_write(const char *path, Bytes content, Durability durability, Error *error);

/* Writes an input into a corpus's folder under its name. */
bool unit_save(const char *folder, Bytes input, Error *error);

/* Adds `path` if it is not a folder, or else the files that libFuzzer would find below it. */
bool unit_find(const char *path, PathList *files, Error *error);

/* Whether a file has more than `limit` bytes, although the user has not asked to cut inputs. */
bool unit_is_oversized(const LibFuzzerJob *job, const char *path, size_t limit);

#define UNIT_ANY_SIZE (SIZE_MAX / 2)

/* Reads at most `limit` bytes. */
bool unit_read(const char *path, size_t limit, Buffer *input, Error *error);

/* Makes an input what the harness saw, which differs with -only_ascii. */
void unit_convert(const LibFuzzerJob *job, Buffer *input);

#endif
