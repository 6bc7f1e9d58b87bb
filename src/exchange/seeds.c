#include "exchange/seeds.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "store/archive.h"
#include "store/capture/capture.h"
#include "store/entries.h"
#include "store/inputs.h"
#include "store/options/stored_input.h"
#include "store/store.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Loading {
    Seeds *seeds;
    Map seen;
    Buffer content;
    size_t read, files;
    uint64_t told; /* when */
    uint64_t room; /* for more inputs, in bytes */
    bool cuts, is_own;
    InputForm form;
    const char *archive; /* that is being read */
    Error failure;       /* of a capture in it */
} Loading;

/* By content alone, so that the names of the files make no difference to a campaign. */
static int compare_inputs(const void *left, const void *right) {
    const Bytes *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->data, b->data, a->size);
}

static void tell_progress(Loading *loading) {
    if (loading->seeds->tell && clock_nanos() - loading->told >= NANOS_PER_SECOND) {
        loading->seeds->tell(loading->read, MAX(loading->files, loading->read));
        loading->told = clock_nanos();
    }
    loading->read++;
}

/* Returns false if it is too large. */
static bool add_input(Loading *loading, Bytes input) {
    Seeds *seeds = loading->seeds;
    if (input.size > seeds->limit) {
        if (!loading->cuts)
            return false;
        input.size = seeds->limit;
        seeds->cut_count++;
    }
    if ((*map_at(&loading->seen, hash_bytes(input)))++ == 0) {
        LIST_ADD(&seeds->inputs, loading->is_own
                                     ? input_space_add(seeds->space, input)
                                     : (Bytes){memory_copy(input.data, input.size), input.size});
        seeds->largest = MAX(seeds->largest, input.size);
        loading->room -= MIN(loading->room, input.size);
    }
    return true;
}

static void load_conversation(void *loading, Bytes input) {
    add_input(loading, input);
}

static CaptureReading reading_of(Loading *loading) {
    const Seeds *seeds = loading->seeds;
    return (CaptureReading){&seeds->endpoint, seeds->limit, load_conversation, loading};
}

static bool load_file(Loading *loading, const char *path, Error *error) {
    tell_progress(loading);
    if (!stored_input_read(path, loading->form, loading->seeds->limit, &loading->content, error))
        return false;
    if (!add_input(loading, buffer_bytes(&loading->content)))
        LIST_ADD(&loading->seeds->too_large, memory_format("%s", path));
    return true;
}

static void load_member(void *context, const char *name, Bytes content) {
    Loading *loading = context;
    tell_progress(loading);
    char *whole_name = memory_format("%.256s in %s", name, loading->archive);
    CaptureReading reading = reading_of(loading);
    if (reading.endpoint->role && capture_is_content(content))
        capture_read_content(whole_name, content, &reading, &loading->failure);
    else if (!add_input(loading, content))
        LIST_ADD(&loading->seeds->too_large, memory_format("%s", whole_name));
    free(whole_name);
}

static bool may_be_seed(const char *archive, size_t limit) {
    struct stat file;
    return !strstr(path_name(archive), SEED_CORPUS_SUFFIX ".") && stat(archive, &file) == 0 &&
           (uint64_t)file.st_size <= MIN(limit, SEEDS_MAX_WHOLE_ARCHIVE);
}

static bool load_archive(Loading *loading, const char *path, Error *error) {
    Seeds *seeds = loading->seeds;
    ArchiveReading reading = {.limit = seeds->endpoint.role ? CAPTURE_MAX_BYTES : seeds->limit,
                              .most_bytes = MIN(ARCHIVE_MAX_BYTES, loading->room),
                              .most_members = ARCHIVE_MAX_MEMBERS,
                              .take = load_member,
                              .context = loading};
    loading->archive = path;
    if (!archive_read_files(path, &reading, error))
        return false;
    if (loading->failure.message[0])
        return error_set(error, "%s", loading->failure.message);
    bool is_seed = may_be_seed(path, seeds->limit);
    LIST_ADD(&seeds->archives,
             (SeedArchive){memory_format("%s", path), reading.files, reading.others, is_seed});
    return !is_seed || load_file(loading, path, error);
}

/* Returns the number of inputs that were added. */
static size_t sort_from(Seeds *seeds, size_t first) {
    size_t count = seeds->inputs.count - first;
    if (count)
        qsort(seeds->inputs.items + first, count, sizeof(Bytes), compare_inputs);
    return count;
}

/* A damaged output folder must not keep a campaign from going on. */
static size_t load_own(Loading *loading, const PathList *files) {
    size_t first = loading->seeds->inputs.count;
    Error error;
    loading->is_own = true;
    for (size_t i = 0; i < files->count; i++)
        if (!load_file(loading, files->items[i], &error))
            LIST_ADD(&loading->seeds->unreadable, memory_format("%s", error.message));
    loading->is_own = false;
    return sort_from(loading->seeds, first);
}

static bool load_given(Loading *loading, const PathList *files, const PathList *archives,
                       Error *error) {
    size_t first = loading->seeds->inputs.count;
    CaptureReading reading = reading_of(loading);
    bool ok = true;
    loading->cuts = loading->seeds->cuts;
    for (size_t i = 0; ok && i < files->count; i++)
        ok = loading->seeds->endpoint.role && capture_is_one(files->items[i])
                 ? capture_read(files->items[i], &reading, error)
                 : load_file(loading, files->items[i], error);
    for (size_t i = 0; ok && i < archives->count; i++)
        ok = load_archive(loading, archives->items[i], error);
    sort_from(loading->seeds, first);
    return ok;
}

static bool check_total(const Loading *loading, const PathList *files, Error *error) {
    uint64_t total = 0, limit = loading->seeds->limit;
    struct stat file;
    for (size_t i = 0; i < files->count; i++)
        if (stat(files->items[i], &file) == 0 &&
            (loading->seeds->cuts || (uint64_t)file.st_size <= limit))
            total += MIN((uint64_t)file.st_size, limit);
    return total <= loading->room ||
           error_set(error,
                     "the seeds have %" PRIu64 " MB, over half of the memory: give fewer, or a "
                     "lower --max-len",
                     total >> 20);
}

bool seeds_load(Seeds *seeds, const Store *store, const PathList *paths, size_t limit,
                Error *error) {
    Loading loading = {.seeds = seeds,
                       .form = store_input_form(store),
                       .told = clock_nanos(),
                       .room = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 2};
    PathList entries = {0}, given = {0}, archives = {0};
    seeds->limit = limit;
    seeds->space = input_space_new(store_path(store));
    bool ok = entries_find(store, &entries, error);
    for (size_t i = 0; ok && i < paths->count; i++) {
        if (archive_is_named(paths->items[i]) && !file_is_folder(paths->items[i]))
            path_list_add_once(&archives, paths->items[i]);
        else
            ok = inputs_find(paths->items[i], &given, error);
    }
    ok = ok && check_total(&loading, &given, error);
    if (ok) {
        loading.files = entries.count + given.count;
        seeds->entry_count = load_own(&loading, &entries);
        ok = load_given(&loading, &given, &archives, error);
    }
    path_list_free(&entries);
    path_list_free(&given);
    path_list_free(&archives);
    buffer_free(&loading.content);
    map_free(&loading.seen);
    return ok;
}

void seeds_free(Seeds *seeds) {
    input_space_free(seeds->space);
    for (size_t i = seeds->entry_count; i < seeds->inputs.count; i++)
        free((void *)seeds->inputs.items[i].data);
    free(seeds->inputs.items);
    for (size_t i = 0; i < seeds->archives.count; i++)
        free(seeds->archives.items[i].path);
    free(seeds->archives.items);
    path_list_free(&seeds->too_large);
    path_list_free(&seeds->unreadable);
    *seeds = (Seeds){0};
}
