/* Reads the files in an archive of seeds. The archive is untrusted: nothing is written to the disk,
 * so its names and links lead nowhere, and its sizes are believed only to refuse it. */
#ifndef MIRAGE_STORE_ARCHIVE_H
#define MIRAGE_STORE_ARCHIVE_H

#include "base/buffer.h"
#include "base/error.h"

#define ARCHIVE_MAX_MEMBERS 1000000U
#define ARCHIVE_MAX_BYTES (UINT64_C(2) << 30)

/* With their dots. Ends with NULL. */
extern const char *const archive_extensions[];

/* Goes by the name alone, in any letter case, since a seed may well have an archive's content. */
bool archive_is_named(const char *path);

typedef struct ArchiveReading {
    size_t limit;        /* of a file's bytes, `take` gets at most one more than this */
    uint64_t most_bytes; /* unpacked, in all */
    size_t most_members;
    void (*take)(void *context, const char *name, Bytes content);
    void *context;

    size_t files, others; /* results; the others are links, devices and the like, but no folders */
} ArchiveReading;

/* Calls `take` for each regular file. Fails, perhaps after some calls, if the archive is damaged,
 * encrypted or over a limit. */
bool archive_read_files(const char *path, ArchiveReading *reading, Error *error);

#endif
