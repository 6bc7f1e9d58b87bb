#include "store/cluster/cache.h"

#include "base/hash.h"
#include "base/text.h"
#include "store/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FOLDERS 8

static char *make_in_cache(const char *source) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool named = cache && *cache == '/';
    if (!named && !(home && *home == '/'))
        return NULL;
    char *path = memory_format("%s%s/mirage/%s-%.8s", named ? cache : home, named ? "" : "/.cache",
                               path_name(source), hash_name(text_bytes(source)).text);
    Error ignored;
    /* Bugs that are not fixed yet are nobody else's business. */
    if (file_make_folder(path, &ignored) && chmod(path, S_IRWXU) == 0)
        return path;
    free(path);
    return NULL;
}

static char *make_temporary(Error *error) {
    const char *parent = getenv("TMPDIR");
    char *path = memory_format("%s/mirage-XXXXXX", parent && *parent == '/' ? parent : P_tmpdir);
    if (mkdtemp(path))
        return path;
    error_system(error, "cannot make %s (set XDG_CACHE_HOME)", path);
    free(path);
    return NULL;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static bool remove_tree(const char *folder, const char *name, Error *error) {
    char *path = memory_format("%s/%s", folder, name);
    bool ok = nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
              error_system(error, "cannot remove %s", path);
    free(path);
    return ok;
}

char *cache_enter(const char *source, bool with_corpus, int *lock, Error *error) {
    char *folder = make_in_cache(source);
    if (!folder && !(folder = make_temporary(error)))
        return NULL;
    *lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some network file systems cannot lock a folder, which matters only to commands that overlap.
     */
    if (*lock >= 0)
        flock(*lock, LOCK_EX);
    if ((*lock >= 0 || error_system(error, "cannot open %s", folder)) &&
        remove_tree(folder, BUGS_FOLDER, error) &&
        (!with_corpus || remove_tree(folder, CORPUS_FOLDER, error)))
        return folder;
    if (*lock >= 0)
        close(*lock);
    free(folder);
    return NULL;
}

bool cache_save_entry(Store *store, Bytes input, Error *error) {
    char *name = memory_format(CORPUS_FOLDER "/%s", hash_name(input).text);
    bool ok = layout_write(store, name, input, FILE_CACHED, error);
    free(name);
    return ok;
}
