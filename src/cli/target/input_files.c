#include "cli/target/input_files.h"

#include "abi/version.h"
#include "base/hash.h"
#include "store/archive.h"
#include "store/capture/capture.h"
#include "store/inputs.h"

#include <unistd.h>

typedef struct Unpacking {
    InputFiles *files;
    const MirageEndpoint *endpoint;
    const char *archive; /* or the capture */
    size_t conversations;
    Error failure, damage; /* in writing a file, and in reading a capture */
} Unpacking;

static bool make_folder(InputFiles *files, Error *error) {
    const char *parent = getenv("TMPDIR");
    char *pattern = memory_format("%s/mirage-inputs-XXXXXX", parent && *parent ? parent : "/tmp");
    bool ok =
        mkdtemp(pattern) || error_system(error, "cannot make the temporary folder %s", pattern);
    if (ok) {
        files->folder = path_absolute(pattern);
        cleanup_process_start(&files->cleanup, files->folder);
    }
    free(pattern);
    return ok;
}

static void keep(Unpacking *unpacking, const char *name, Bytes content) {
    InputFiles *files = unpacking->files;
    char *path = memory_format("%s/%s", files->folder, hash_name(content).text);
    char *draft = memory_format("%s/draft", files->folder);
    if (!unpacking->failure.message[0] && !file_exists(path))
        file_write(path, draft, content, FILE_CACHED, &unpacking->failure);
    LIST_ADD(&files->paths, path);
    LIST_ADD(&files->names, memory_format("%.256s in %s", name, unpacking->archive));
    free(draft);
}

static void unpack_conversation(void *context, Bytes input) {
    Unpacking *unpacking = context;
    char *name = memory_format("conversation %zu", ++unpacking->conversations);
    keep(unpacking, name, input);
    free(name);
}

static void unpack_member(void *context, const char *name, Bytes content) {
    Unpacking *unpacking = context;
    if (!unpacking->endpoint->role || !capture_is_content(content)) {
        content.size = MIN(content.size, MIRAGE_MAX_INPUT + 1);
        keep(unpacking, name, content);
        return;
    }
    char *whole_name = memory_format("%.256s in %s", name, unpacking->archive);
    CaptureReading reading = {unpacking->endpoint, MIRAGE_MAX_INPUT, unpack_conversation,
                              unpacking};
    capture_read_content(whole_name, content, &reading, &unpacking->damage);
    free(whole_name);
}

static bool has_written_all(const Unpacking *unpacking, Error *error) {
    if (unpacking->damage.message[0])
        return error_set(error, "%s", unpacking->damage.message);
    return !unpacking->failure.message[0] ||
           error_set(error, "%s. Make room, or set TMPDIR", unpacking->failure.message);
}

static bool unpack_archive(InputFiles *files, const char *archive, const MirageEndpoint *endpoint,
                           Error *error) {
    Unpacking unpacking = {.files = files, .endpoint = endpoint, .archive = archive};
    ArchiveReading reading = {.limit = endpoint->role ? CAPTURE_MAX_BYTES : MIRAGE_MAX_INPUT,
                              .most_bytes = ARCHIVE_MAX_BYTES,
                              .most_members = ARCHIVE_MAX_MEMBERS,
                              .take = unpack_member,
                              .context = &unpacking};
    return (files->folder || make_folder(files, error)) &&
           archive_read_files(archive, &reading, error) && has_written_all(&unpacking, error);
}

static bool unpack_capture(InputFiles *files, const char *capture, const MirageEndpoint *endpoint,
                           Error *error) {
    Unpacking unpacking = {.files = files, .archive = capture};
    CaptureReading reading = {endpoint, MIRAGE_MAX_INPUT, unpack_conversation, &unpacking};
    return (files->folder || make_folder(files, error)) && capture_read(capture, &reading, error) &&
           has_written_all(&unpacking, error);
}

static bool add_files(InputFiles *files, const char *operand, const MirageEndpoint *endpoint,
                      Error *error) {
    PathList found = {0};
    bool ok = inputs_find(operand, &found, error);
    for (size_t i = 0; ok && i < found.count; i++) {
        const char *path = found.items[i];
        if (endpoint->role && capture_is_one(path)) {
            ok = unpack_capture(files, path, endpoint, error);
        } else {
            LIST_ADD(&files->paths, memory_format("%s", path));
            LIST_ADD(&files->names, memory_format("%s", path));
        }
    }
    path_list_free(&found);
    return ok;
}

bool input_files_find(InputFiles *files, const PathList *operands, const MirageEndpoint *endpoint,
                      Error *error) {
    for (size_t i = 0; i < operands->count; i++) {
        const char *operand = operands->items[i];
        if (archive_is_named(operand) && !file_is_folder(operand)
                ? !unpack_archive(files, operand, endpoint, error)
                : !add_files(files, operand, endpoint, error))
            return false;
    }
    return files->paths.count || error_set(error, "%s holds no inputs", operands->items[0]);
}

void input_files_free(InputFiles *files) {
    PathList unpacked = {0};
    if (files->folder && file_list(files->folder, &unpacked, &(Error){0})) {
        for (size_t i = 0; i < unpacked.count; i++)
            unlink(unpacked.items[i]);
        rmdir(files->folder);
    }
    cleanup_process_cancel(&files->cleanup);
    path_list_free(&unpacked);
    path_list_free(&files->paths);
    path_list_free(&files->names);
    free(files->folder);
}
