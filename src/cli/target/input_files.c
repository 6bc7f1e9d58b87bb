#include "cli/target/input_files.h"

#include "abi/version.h"
#include "base/hash.h"
#include "store/archive.h"
#include "store/inputs.h"

#include <unistd.h>

typedef struct Unpacking {
    InputFiles *files;
    const char *archive;
    Error failure;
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

static void unpack_member(void *context, const char *name, Bytes content) {
    Unpacking *unpacking = context;
    InputFiles *files = unpacking->files;
    char *path = memory_format("%s/%s", files->folder, hash_name(content).text);
    char *draft = memory_format("%s/draft", files->folder);
    if (!unpacking->failure.message[0] && !file_exists(path))
        file_write(path, draft, content, FILE_CACHED, &unpacking->failure);
    LIST_ADD(&files->paths, path);
    LIST_ADD(&files->names, memory_format("%.256s in %s", name, unpacking->archive));
    free(draft);
}

static bool unpack(InputFiles *files, const char *archive, Error *error) {
    Unpacking unpacking = {.files = files, .archive = archive};
    ArchiveReading reading = {.limit = MIRAGE_MAX_INPUT,
                              .most_bytes = ARCHIVE_MAX_BYTES,
                              .most_members = ARCHIVE_MAX_MEMBERS,
                              .take = unpack_member,
                              .context = &unpacking};
    return (files->folder || make_folder(files, error)) &&
           archive_read_files(archive, &reading, error) &&
           (!unpacking.failure.message[0] ||
            error_set(error, "%s. Make room, or set TMPDIR", unpacking.failure.message));
}

bool input_files_find(InputFiles *files, const PathList *operands, Error *error) {
    for (size_t i = 0; i < operands->count; i++) {
        const char *operand = operands->items[i];
        if (archive_is_named(operand) && !file_is_folder(operand)
                ? !unpack(files, operand, error)
                : !inputs_find(operand, &files->paths, error))
            return false;
        while (files->names.count < files->paths.count)
            LIST_ADD(&files->names, memory_format("%s", files->paths.items[files->names.count]));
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
