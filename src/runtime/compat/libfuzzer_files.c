/* Runs the inputs that a harness is given by name. */
#include "runtime/compat/libfuzzer.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>

typedef struct Replay {
    MirageHarness *harness;
    const LibFuzzerFlags *flags;
    long long times;
} Replay;

static _Noreturn void give_up(const char *path) {
    mirage_libfuzzer_say("ERROR: cannot read %s: %s\n", path, strerror(errno));
    exit(LIBFUZZER_EXIT_USAGE);
}

/* Pipes have no size to ask for. */
static uint8_t *read_all(const char *path, size_t *size) {
    FILE *file = fopen(path, "rbe");
    uint8_t *data = NULL;
    *size = 0;
    for (size_t capacity = BUFSIZ; file && !ferror(file); capacity *= 2) {
        uint8_t *grown = realloc(data, capacity);
        if (!grown)
            break;
        data = grown;
        *size += fread(data + *size, 1, capacity - *size, file);
        if (feof(file)) {
            fclose(file);
            return data;
        }
    }
    give_up(path);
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
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        give_up(path);
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_level > 0 && entry->fts_info == FTS_D && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || (!entry->fts_level && entry->fts_info == FTS_DEFAULT))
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
