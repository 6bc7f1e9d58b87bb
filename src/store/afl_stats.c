#include "store/afl_stats.h"

#include "base/text.h"
#include "store/bugs/bug_folder.h"
#include "store/layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Recent versions of afl-whatsup find an instance by this file. */
#define SETUP_FILE "fuzzer_setup"
#define SETUP_TEXT "# A campaign of Mirage. Its command is in " TARGET_FILE ".\n"
#define PLOT_HEADER                                                                                \
    "# relative_time, cycles_done, cur_item, corpus_count, pending_total, pending_favs, "          \
    "map_size, saved_crashes, saved_hangs, max_depth, execs_per_sec, total_execs, edges_found\n"
#define MAX_STATS_SIZE 4096U

#define STATS_SECONDS 5.0
/* Rows are this part of the campaign's age apart, so that weeks of them stay small. */
#define ROW_SPACING 0.01
#define MAX_ROW_SECONDS 600.0

typedef struct Failures {
    uint64_t count, last; /* Unix time, or 0 */
} Failures;

struct AflStats {
    Store *store;
    bool (*is_hang)(const Bug *bug);
    char banner[64];
    uint64_t start_time;
    bool begun;
    double seconds, speed, row_due; /* as of the last update */
    uint64_t runs;
};

AflStats *afl_stats_new(Store *store, const char *program, bool (*is_hang)(const Bug *bug)) {
    AflStats *stats = memory_new(1, sizeof *stats);
    stats->store = store;
    stats->is_hang = is_hang;
    stats->start_time = (uint64_t)time(NULL);
    /* afl-whatsup hands each value to the shell, and afl-plot puts this one in a page. */
    const char *name = path_name(program);
    for (size_t i = 0; name[i] && i + 1 < sizeof stats->banner; i++)
        stats->banner[i] = isalnum((uint8_t)name[i]) || strchr(".+-", name[i]) ? name[i] : '_';
    return stats;
}

void afl_stats_free(AflStats *stats) {
    free(stats);
}

static Failures count_failures(const AflStats *stats, const BugList *bugs, bool hangs) {
    Failures failures = {0};
    for (const Bug *bug = bugs->items; bug < bugs->items + bugs->count; bug++) {
        if (!bug_fails(bug) || stats->is_hang(bug) != hangs)
            continue;
        char *path = bug_folder_input_path(stats->store, bug->id);
        struct stat input;
        if (stat(path, &input) == 0)
            failures.last = MAX(failures.last, (uint64_t)input.st_mtime);
        failures.count++;
        free(path);
    }
    return failures;
}

static double coverage_percent(const Status *status) {
    return 100.0 * (double)status->edges / (double)MAX(status->edges_total, 1);
}

static uint64_t last_find_time(const Status *status) {
    if (status->last_find_seconds <= 0)
        return 0;
    return status->updated - (uint64_t)MAX(status->seconds - status->last_find_seconds, 0);
}

static bool save_stats(const AflStats *stats, const Status *status, Failures crashes,
                       Failures hangs, Error *error) {
    /* afl-whatsup divides by the runs and the corpus, and keeps one instance's values for the next
     * if that lacks them. So those are at least 1, and what Mirage has no notion of is 0. */
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        {"start_time", stats->start_time},
        {"last_update", status->updated},
        {"run_time", (uint64_t)status->seconds},
        {"fuzzer_pid", (uint64_t)getpid()},
        {"cycles_done", 0},
        {"cycles_wo_finds", 0},
        {"execs_done", MAX(status->runs, 1)},
        {"corpus_count", MAX(status->corpus, 1)},
        {"cur_item", 0},
        {"pending_favs", 0},
        {"pending_total", 0},
        {"saved_crashes", crashes.count},
        {"saved_hangs", hangs.count},
        {"last_find", last_find_time(status)},
        {"last_crash", crashes.last},
        {"last_hang", hangs.last},
        {"exec_timeout", status->timeout_ms},
        {"edges_found", status->edges},
        {"total_edges", status->edges_total},
    };
    Buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        text_add(&text, "%-17s : %" PRIu64 "\n", counts[i].key, counts[i].value);
    text_add(&text, "execs_per_sec     : %.2f\n", status->runs_per_second);
    text_add(&text, "execs_ps_last_min : %.2f\n", stats->speed);
    text_add(&text, "stability         : %.2f%%\n",
             100 - 100.0 * (double)status->edges_unstable / (double)MAX(status->edges, 1));
    text_add(&text, "bitmap_cvg        : %.2f%%\n", coverage_percent(status));
    text_add(&text, "afl_banner        : %s\n", stats->banner);
    text_add(&text, "afl_version       : mirage-%s\n", MIRAGE_VERSION);
    bool ok = layout_write(stats->store, AFL_STATS_FILE, buffer_bytes(&text), FILE_SYNCED, error);
    buffer_free(&text);
    return ok;
}

static bool add_row(AflStats *stats, const Status *status, Failures crashes, Failures hangs,
                    Error *error) {
    stats->row_due = status->seconds + MIN(status->seconds * ROW_SPACING, MAX_ROW_SECONDS);
    char *row =
        memory_format("%.0f, 0, 0, %" PRIu64 ", 0, 0, %.2f%%, %" PRIu64 ", %" PRIu64
                      ", 0, %.2f, %" PRIu64 ", %" PRIu64 "\n",
                      status->seconds, status->corpus, coverage_percent(status), crashes.count,
                      hangs.count, stats->speed, status->runs, status->edges);
    bool ok = layout_append(stats->store, AFL_PLOT_FILE, text_bytes(row), error);
    free(row);
    return ok;
}

static bool write_once(Store *store, const char *name, const char *text, Error *error) {
    char *path = layout_path(store, name);
    bool ok = file_exists(path) || layout_write(store, name, text_bytes(text), FILE_SYNCED, error);
    free(path);
    return ok;
}

static void measure_speed(AflStats *stats, const Status *status) {
    double seconds = status->seconds - stats->seconds;
    stats->speed = stats->begun && seconds >= 1 ? (double)(status->runs - stats->runs) / seconds
                                                : status->runs_per_second;
    stats->seconds = status->seconds;
    stats->runs = status->runs;
    stats->begun = true;
}

bool afl_stats_update(AflStats *stats, const Status *status, const BugList *bugs, Error *error) {
    if (status->running && stats->begun && status->seconds < stats->seconds + STATS_SECONDS)
        return true;
    measure_speed(stats, status);
    Failures crashes = count_failures(stats, bugs, false);
    Failures hangs = count_failures(stats, bugs, true);
    /* afl-plot wants two rows, so even the shortest campaign starts from the origin. */
    return write_once(stats->store, SETUP_FILE, SETUP_TEXT, error) &&
           write_once(stats->store, AFL_PLOT_FILE,
                      PLOT_HEADER "0, 0, 0, 0, 0, 0, 0.00%, 0, 0, 0, 0.00, 0, 0\n", error) &&
           save_stats(stats, status, crashes, hangs, error) &&
           ((status->running && status->seconds < stats->row_due) ||
            add_row(stats, status, crashes, hangs, error));
}

void afl_stats_copy(const Store *store, const char *folder) {
    static const char *const names[] = {SETUP_FILE, AFL_STATS_FILE};
    Buffer content = {0};
    char *draft = memory_format("%s/.draft", folder);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *from = layout_path(store, names[i]), *to = memory_format("%s/%s", folder, names[i]);
        Error ignored;
        if (file_read(from, MAX_STATS_SIZE, &content, &ignored))
            file_write(to, draft, buffer_bytes(&content), FILE_CACHED, &ignored);
        free(from);
        free(to);
    }
    free(draft);
    buffer_free(&content);
}
