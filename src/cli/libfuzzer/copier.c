#include "cli/libfuzzer/copier.h"

#include "base/hash.h"
#include "base/text.h"
#include "cli/libfuzzer/unit.h"
#include "replay/fresh.h"
#include "store/entries.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAST_MAX_LEN 4096U
#define OPEN_FOLDERS 16
/* A run that takes longer is left for the campaign to judge. */
#define BRIEF_TIMEOUT_MS 1000U

static bool is_new(Map *seen, Bytes bytes) {
    return (*map_at(seen, hash_bytes(bytes)))++ == 0;
}

static bool find_named_seeds(const char *list, PathList *files, Error *error) {
    Buffer text = {0};
    bool ok = list[0] != '@' || unit_read(list + 1, MIRAGE_MAX_INPUT, &text, error);
    if (list[0] != '@')
        text_add(&text, "%s", list);
    char *names = text_take(&text), *rest = names;
    for (const char *name; ok && (name = strsep(&rest, ",\n"));)
        ok = !*name || unit_find(name, files, error);
    free(names);
    return ok;
}

static bool find_seeds(const LibFuzzerJob *job, PathList *files, Error *error) {
    for (size_t i = 0; i < job->paths.count; i++) {
        const char *folder = job->paths.items[i];
        size_t before = files->count;
        if (!file_is_folder(folder))
            return error_set(error, "Not a directory: %s; give either files or folders", folder);
        if (!unit_find(folder, files, error))
            return false;
        job_say("INFO: %8zu files found in %s\n", files->count - before, folder);
    }
    return !job->flags.seed_inputs || find_named_seeds(job->flags.seed_inputs, files, error);
}

static size_t choose_max_len(const LibFuzzerJob *job, const PathList *files) {
    if (job->flags.max_len > 0)
        return (size_t)job->flags.max_len;
    size_t largest = LEAST_MAX_LEN;
    struct stat status;
    for (size_t i = 0; i < files->count; i++)
        if (stat(files->items[i], &status) == 0 && status.st_size <= MIRAGE_MAX_INPUT)
            largest = MAX(largest, (size_t)status.st_size);
    job_say("INFO: -max_len is not provided; libFuzzer will not generate inputs larger than %zu "
            "bytes\n",
            largest);
    return largest;
}

static bool set_aside(CorpusCopier *copier, const char *path) {
    bool oversized = unit_is_oversized(copier->job, path, copier->max_len);
    if (oversized)
        LIST_ADD(&copier->oversized, memory_format("%s", path));
    return oversized;
}

/* Copies, because -max_len cuts a seed that is too long, and libFuzzer may delete one at any time.
 */
static bool copy_seeds(CorpusCopier *copier, const PathList *files, Error *error) {
    Buffer input = {0};
    size_t count = 0, least = SIZE_MAX, most = 0, total = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < files->count; i++) {
        const char *path = files->items[i];
        is_new(&copier->names, text_bytes(path));
        if (!file_exists(path) || set_aside(copier, path))
            continue;
        ok = unit_read(path, copier->max_len, &input, error) &&
             (!is_new(&copier->contents, buffer_bytes(&input)) ||
              unit_save(copier->seeds, buffer_bytes(&input), error));
        count++;
        least = MIN(least, input.size);
        most = MAX(most, input.size);
        total += input.size;
    }
    buffer_free(&input);
    copier->seed_count = count;
    if (ok && count)
        job_say("INFO: seed corpus: files: %zu min: %zub max: %zub total: %zub\n", count, least,
                most, total);
    else if (ok)
        job_say("INFO: A corpus is not provided, starting from an empty corpus\n");
    return ok;
}

static char *queue_path(const CorpusCopier *copier) {
    return memory_format("%s/others/queue", copier->sync);
}

static bool make_folders(CorpusCopier *copier, Error *error) {
    const char *parent = getenv("TMPDIR");
    char *folder = memory_format("%s/mirage-libfuzzer-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder)) {
        error_system(error, "cannot make the temporary folder %s", folder);
        free(folder);
        return false;
    }
    copier->folder = folder;
    copier->out = memory_format("%s/out", folder);
    copier->seeds = memory_format("%s/seeds", folder);
    copier->store = store_new(copier->out);
    if (!copier->job->flags.reload || !copier->job->paths.count)
        return file_make_folder(copier->seeds, error);
    copier->sync = memory_format("%s/sync", folder);
    char *queue = queue_path(copier);
    bool ok = file_make_folder(copier->seeds, error) && file_make_folder(queue, error);
    free(queue);
    return ok;
}

/* libFuzzer runs the empty input unasked, as a campaign does only if it has no seeds. */
static bool takes_empty_input(const LibFuzzerJob *job) {
    ExecutorOptions options = job_executor(job);
    options.timeout_ms = BRIEF_TIMEOUT_MS;
    options.sanitizer_use = SANITIZE_FOR_GROUPING;
    FreshRun run = {0};
    bool fine = fresh_run(&options, (Bytes){0}, &run, &(Error){0}) && run.status < RUN_CRASH &&
                !run.exit_code;
    fresh_free(&run);
    return fine;
}

bool copier_open(CorpusCopier *copier, const LibFuzzerJob *job, Error *error) {
    *copier = (CorpusCopier){.job = job};
    PathList files = {0};
    bool ok = find_seeds(job, &files, error) && make_folders(copier, error);
    if (ok) {
        copier->max_len = choose_max_len(job, &files);
        ok = copy_seeds(copier, &files, error);
    }
    if (is_new(&copier->contents, (Bytes){0}) && ok && copier->seed_count &&
        !takes_empty_input(job))
        ok = unit_save(copier->seeds, text_bytes(""), error);
    path_list_free(&files);
    return ok;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void copier_close(CorpusCopier *copier) {
    if (copier->folder && copier->must_stay)
        job_say("INFO: what the campaign found is kept in %s\n", copier->out);
    else if (copier->folder)
        nftw(copier->folder, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (copier->store)
        store_free(copier->store);
    free(copier->folder);
    free(copier->out);
    free(copier->seeds);
    free(copier->sync);
    path_list_free(&copier->oversized);
    map_free(&copier->contents);
    map_free(&copier->names);
}

static bool save_entry(CorpusCopier *copier, Buffer *input, Error *error) {
    const LibFuzzerJob *job = copier->job;
    copier->entry_bytes += input->size;
    if (map_get(&copier->contents, hash_bytes(buffer_bytes(input)))) {
        copier->seed_bytes += input->size;
        return true;
    }
    unit_convert(job, input);
    if (!is_new(&copier->contents, buffer_bytes(input)))
        return true;
    copier->added++;
    return !job->paths.count || unit_save(job->paths.items[0], buffer_bytes(input), error);
}

bool copier_save(CorpusCopier *copier, Error *error) {
    PathList files = {0};
    Buffer input = {0};
    bool ok = entries_find(copier->store, &files, error);
    for (size_t i = 0; ok && i < files.count; i++)
        if (is_new(&copier->names, text_bytes(files.items[i])))
            ok = unit_read(files.items[i], copier->max_len, &input, error) &&
                 save_entry(copier, &input, error);
    buffer_free(&input);
    path_list_free(&files);
    return ok;
}

/* As an instance of afl-fuzz would, which is the kind of peer that a campaign can read. */
static bool offer(CorpusCopier *copier, Bytes input, Error *error) {
    char *queue = queue_path(copier);
    char *path = memory_format("%s/id:%06zu", queue, copier->reloaded++);
    char *draft = memory_format("%s/draft", copier->folder);
    bool ok = file_write(path, draft, input, FILE_CACHED, error);
    free(draft);
    free(path);
    free(queue);
    return ok;
}

bool copier_reload(CorpusCopier *copier, Error *error) {
    struct stat status;
    if (!copier->sync || stat(copier->job->paths.items[0], &status) != 0 ||
        memcmp(&status.st_mtim, &copier->first_changed, sizeof status.st_mtim) == 0)
        return true;
    copier->first_changed = status.st_mtim;
    PathList files = {0};
    Buffer input = {0};
    Error ignored; /* another fuzzer may remove a file at any time */
    bool ok = true;
    unit_find(copier->job->paths.items[0], &files, &ignored);
    for (size_t i = 0; ok && i < files.count; i++)
        if (is_new(&copier->names, text_bytes(files.items[i])) &&
            !set_aside(copier, files.items[i]) &&
            unit_read(files.items[i], copier->max_len, &input, &ignored) &&
            is_new(&copier->contents, buffer_bytes(&input)))
            ok = offer(copier, buffer_bytes(&input), error);
    buffer_free(&input);
    path_list_free(&files);
    return ok;
}
