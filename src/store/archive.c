#include "store/archive.h"

#include "base/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES 65536U

const char *const archive_extensions[] = {".zip",      ".tar",     ".tar.gz", ".tgz",    ".tar.bz2",
                                          ".tb2",      ".tbz",     ".tbz2",   ".tar.xz", ".txz",
                                          ".tar.lzma", ".tar.zst", ".7z",     NULL};

/* One walk through an archive. */
typedef struct ArchivePass {
    const char *path;
    ArchiveReading *reading;
    struct archive *archive;
    uint64_t bytes;
    size_t members;
    Buffer content;
} ArchivePass;

bool archive_is_named(const char *path) {
    size_t length = strlen(path);
    for (const char *const *extension = archive_extensions; *extension; extension++)
        if (length > strlen(*extension) &&
            strcasecmp(path + length - strlen(*extension), *extension) == 0)
            return true;
    return false;
}

static bool refuse_unreadable(const ArchivePass *pass, Error *error) {
    const char *cause = archive_error_string(pass->archive);
    return error_set(error,
                     "%s is damaged, or is no archive (%.*s): pack it again, or put it in a folder "
                     "if it is itself a seed",
                     pass->path, cause ? (int)strcspn(cause, "\n") : 3, cause ? cause : "cut");
}

/* What a compressed tar file unpacks to includes its headers, which may be large too. */
static bool charge(ArchivePass *pass, uint64_t bytes, Error *error) {
    uint64_t most = pass->reading->most_bytes;
    pass->bytes += MIN(bytes, most + 1);
    return (pass->bytes <= most && (uint64_t)archive_filter_bytes(pass->archive, 0) <= 2 * most) ||
           error_set(error,
                     "%s unpacks to over %" PRIu64 " MB, the most for an archive here: give fewer "
                     "seeds, or unpack it into a folder",
                     pass->path, most >> 20);
}

static bool take_file(ArchivePass *pass, const char *name, uint64_t declared, Error *error) {
    ArchiveReading *reading = pass->reading;
    Buffer *content = &pass->content;
    uint8_t block[BLOCK_BYTES];
    content->size = 0;
    while (content->size <= reading->limit) {
        la_ssize_t size = archive_read_data(
            pass->archive, block, MIN(sizeof block - 1, reading->limit - content->size) + 1);
        if (size < 0)
            return refuse_unreadable(pass, error);
        if (size == 0)
            break;
        buffer_append(content, (Bytes){block, (size_t)size});
    }
    if (!charge(pass, content->size - MIN(declared, content->size), error))
        return false;
    reading->files++;
    reading->take(reading->context, name ? name : "?", buffer_bytes(content));
    return true;
}

static bool visit(ArchivePass *pass, struct archive_entry *member, bool takes, Error *error) {
    ArchiveReading *reading = pass->reading;
    uint64_t declared = (uint64_t)MAX(archive_entry_size(member), 0);
    if (++pass->members > reading->most_members)
        return error_set(error,
                         "%s has over %zu members, the most for an archive: give fewer seeds",
                         pass->path, reading->most_members);
    if (archive_entry_is_encrypted(member))
        return error_set(error, "%s is encrypted: pack it without a password", pass->path);
    if (!charge(pass, declared, error))
        return false;
    /* A hard link's content has come before, under another name. */
    if (!takes || archive_entry_filetype(member) == AE_IFDIR || archive_entry_hardlink(member))
        return true;
    if (archive_entry_filetype(member) == AE_IFREG)
        return take_file(pass, archive_entry_pathname(member), declared, error);
    reading->others++;
    return true;
}

/* A zip file is read by its directory, at its end, so that one that is cut short is noticed. */
static struct archive *new_reader(void) {
    struct archive *archive = archive_read_new();
    if (!archive)
        abort(); /* as for any other refusal of memory */
    archive_read_support_format_zip_seekable(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_7zip(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_lzma(archive);
    archive_read_support_filter_zstd(archive);
    return archive;
}

/* Without `takes` it only checks the limits, as far as that needs no unpacking. */
static bool walk(const char *path, int file, ArchiveReading *reading, bool takes, Error *error) {
    ArchivePass pass = {.path = path, .reading = reading, .archive = new_reader()};
    lseek(file, 0, SEEK_SET);
    bool ok = archive_read_open_fd(pass.archive, file, BLOCK_BYTES) == ARCHIVE_OK ||
              refuse_unreadable(&pass, error);
    while (ok && (takes || archive_filter_code(pass.archive, 0) == ARCHIVE_FILTER_NONE)) {
        struct archive_entry *member = NULL;
        int result = archive_read_next_header(pass.archive, &member);
        if (result == ARCHIVE_EOF)
            break;
        /* A name that the locale cannot spell gives a warning. */
        ok = result == ARCHIVE_OK || result == ARCHIVE_WARN ? visit(&pass, member, takes, error)
                                                            : refuse_unreadable(&pass, error);
    }
    archive_read_free(pass.archive);
    buffer_free(&pass.content);
    return ok;
}

/* It is the end of a directory and nothing else, which libarchive does not recognise. */
static bool is_empty_zip(int file) {
    static const char empty[22] = "PK\5\6";
    char start[sizeof empty + 1];
    return pread(file, start, sizeof start, 0) == sizeof empty &&
           memcmp(start, empty, sizeof empty) == 0;
}

bool archive_read_files(const char *path, ArchiveReading *reading, Error *error) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return error_system(error, "cannot read %s", path);
    struct stat status;
    bool ok = ((fstat(file, &status) == 0 && S_ISREG(status.st_mode)) ||
               error_set(error, "%s is no plain file, as an archive must be", path)) &&
              (status.st_size || error_set(error, "%s has no bytes: pack it again", path)) &&
              (is_empty_zip(file) ||
               (walk(path, file, reading, false, error) && walk(path, file, reading, true, error)));
    close(file);
    return ok;
}
