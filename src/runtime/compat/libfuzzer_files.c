/* Runs the inputs that a harness is given by name. */
#include "runtime/compat/libfuzzer.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>

#define FIRST_CAPACITY 8192U

typedef struct Replay {
    MirageHarness *harness;
    const LibFuzzerFlags *flags;
    long long times;
} Replay;

static _Noreturn void give_up(const char *path, long failure) {
    mirage_libfuzzer_say("ERROR: cannot read %s: %s\n", path, strerrordesc_np((int)failure));
    exit(LIBFUZZER_EXIT_USAGE);
}

/* Pipes have no size to ask for. */
static uint8_t *read_all(const char *path, size_t *size) {
    long file = SYSCALL(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        give_up(path, -file);
    uint8_t *data = NULL;
    size_t capacity = 0;
    *size = 0;
    for (long got = 1; got; *size += got > 0 ? (size_t)got : 0) {
        if (*size == capacity) {
            capacity = 2 * capacity + FIRST_CAPACITY;
            uint8_t *grown = malloc(capacity);
            if (!grown)
                give_up(path, ENOMEM);
            if (data)
                memcpy(grown, data, *size);
            free(data);
            data = grown;
        }
        got = SYSCALL(SYS_read, file, data + *size, capacity - *size);
        if (got < 0 && got != -EINTR)
            give_up(path, -got);
    }
    SYSCALL(SYS_close, file);
    return data;
}

static void run_file(const Replay *replay, const char *path) {
    size_t size;
    uint8_t *data = read_all(path, &size);
    if (replay->flags->max_len > 0 && size > (size_t)replay->flags->max_len)
        size = (size_t)replay->flags->max_len;
    mirage_libfuzzer_say("Running: %s\n", path);
    long long start = mirage_libfuzzer_now_ms();
    for (long long i = 0; i < replay->times; i++)
        mirage_start_harness_alone(replay->harness, data, size);
    mirage_libfuzzer_say("Executed %s in %lld ms\n", path, mirage_libfuzzer_now_ms() - start);
    free(data);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void run_path(const Replay *replay, char *path) {
    /* Libc's walk allocates, maybe with the target's version of `malloc`. */
    struct stat status = {0};
    if (SYSCALL(SYS_stat, path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        run_file(replay, path);
        return;
    }
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        give_up(path, errno);
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_level > 0 && entry->fts_info == FTS_D && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            run_file(replay, entry->fts_path);
    }
    fts_close(tree);
}

void mirage_libfuzzer_run_files(MirageHarness *harness, const LibFuzzerFlags *flags,
                                const char *program, char *const *paths, size_t count) {
    mirage_libfuzzer_close_streams(flags->close_fd_mask);
    Replay replay = {mirage_libfuzzer_guard(harness, flags), flags,
                     flags->runs > 1 ? flags->runs : 1};
    mirage_libfuzzer_say("%s: Running %zu inputs %lld time(s) each.\n", program, count,
                         replay.times);
    for (size_t i = 0; i < count; i++)
        run_path(&replay, paths[i]);
    mirage_libfuzzer_say(
        "***\n*** NOTE: fuzzing was not performed: only the given inputs were run.\n***\n");
    mirage_libfuzzer_print_stats();
    exit(0);
}

void mirage_libfuzzer_replay_file(MirageHarness *harness, const LibFuzzerFlags *flags,
                                  const char *path) {
    size_t size;
    uint8_t *data = read_all(path, &size);
    mirage_libfuzzer_close_streams(flags->close_fd_mask);
    mirage_start_harness_alone(mirage_libfuzzer_guard(harness, flags), data, size);
    free(data);
    exit(0);
}
