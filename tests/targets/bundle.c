/* Lists the contents of a bundle, a small archive format. One function has a planted bug.
 *
 * Numbers are little-endian.
 *
 *     bundle  "BNDL", version:16, record count:16, records
 *     record  tag:32, size:16, `size` bytes that depend on the tag:
 *       NOTE  text
 *       FILE  mode:16, name size:8, name, content
 *       LINK  flags:16, index of a FILE record:16, name */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define TAG(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (uint32_t)(d) << 24)
#define MAX_FILES 16
#define VERSION_WITH_LINKS 0x0203
#define LINK_HARD 0x4c48

typedef struct Reader {
    const uint8_t *at;
    size_t left;
    bool failed;
} Reader;

typedef struct File {
    char name[256];
    unsigned links;
} File;

typedef struct Bundle {
    unsigned version;
    File storage[MAX_FILES];
    File *files[MAX_FILES];
    size_t file_count;
} Bundle;

static Reader read_part(Reader *reader, size_t size) {
    if (size > reader->left) {
        reader->failed = true;
        return (Reader){reader->at, 0, true};
    }
    Reader part = {reader->at, size, false};
    reader->at += size;
    reader->left -= size;
    return part;
}

static uint32_t read_number(Reader *reader, size_t size) {
    uint32_t number = 0;
    Reader part = read_part(reader, size);
    if (!part.failed)
        memcpy(&number, part.at, size);
    return number;
}

static bool list_file(Bundle *bundle, Reader *record) {
    unsigned mode = read_number(record, 2);
    Reader name = read_part(record, read_number(record, 1));
    if (record->failed || bundle->file_count == MAX_FILES)
        return false;
    File *file = &bundle->storage[bundle->file_count];
    memcpy(file->name, name.at, name.left);
    bundle->files[bundle->file_count++] = file;
    printf("%04o %6zu %s\n", mode, record->left, file->name);
    return true;
}

static bool list_link(Bundle *bundle, Reader *record) {
    unsigned flags = read_number(record, 2);
    unsigned index = read_number(record, 2);
    if (record->failed || bundle->version != VERSION_WITH_LINKS)
        return false;
    if (flags != LINK_HARD) {
        printf("soft link %.*s\n", (int)record->left, record->at);
        return true;
    }
    /* The bug: the limit should be `file_count`. A link may name a file that has not come. */
    if (index >= MAX_FILES)
        return false;
    File *file = bundle->files[index];
    file->links++;
    printf("hard link %.*s to %s\n", (int)record->left, record->at, file->name);
    return true;
}

static bool list_record(Bundle *bundle, Reader *reader) {
    uint32_t tag = read_number(reader, 4);
    Reader record = read_part(reader, read_number(reader, 2));
    if (reader->failed)
        return false;
    switch (tag) {
    case TAG('N', 'O', 'T', 'E'):
        printf("note: %.*s\n", (int)record.left, record.at);
        return true;
    case TAG('F', 'I', 'L', 'E'):
        return list_file(bundle, &record);
    case TAG('L', 'I', 'N', 'K'):
        return list_link(bundle, &record);
    default:
        return true; /* from a later version */
    }
}

static bool list_bundle(Reader *reader) {
    if (read_number(reader, 4) != TAG('B', 'N', 'D', 'L'))
        return false;
    Bundle bundle = {.version = read_number(reader, 2)};
    for (unsigned left = read_number(reader, 2); left; left--)
        if (!list_record(&bundle, reader))
            return false;
    return !reader->failed;
}

int main(int argc, char **argv) {
    static uint8_t content[1 << 16];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("usage: bundle FILE\n", stderr);
        return 2;
    }
    Reader reader = {content, fread(content, 1, sizeof content, file), false};
    fclose(file);
    if (list_bundle(&reader))
        return 0;
    fputs("not a valid bundle\n", stderr);
    return 1;
}
