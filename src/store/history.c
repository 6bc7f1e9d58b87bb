#include "store/history.h"

#include "base/text.h"
#include "store/layout.h"

#include <inttypes.h>
#include <string.h>

#define HISTORY_FILE "history.csv"
#define HEADING "milliseconds,runs,edges,corpus,bugs\n"
#define MAX_FILE_BYTES (1U << 20)
/* A sample is due after this part of the time so far: a chart has no room for more. */
#define SPACING_DIVISOR 100U
#define LEAST_SPACING_MS 500U

static bool parse_row(const char *row, Sample *sample) {
    uint64_t *fields[] = {&sample->milliseconds, &sample->runs, &sample->edges, &sample->corpus,
                          &sample->bugs};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        size_t digits = strspn(row, "0123456789");
        /* Columns may be added. */
        if (digits == 0 || digits > 18 ||
            (row[digits] != ',' && (row[digits] || i + 1 < COUNT_OF(fields))))
            return false;
        *fields[i] = strtoull(row, NULL, 10);
        row += digits + 1;
    }
    return true;
}

/* Keeps every other sample, and the last. */
static void thin(History *history) {
    size_t kept = 0;
    for (size_t i = (history->count - 1) % 2; i < history->count; i += 2)
        history->items[kept++] = history->items[i];
    history->count = kept;
}

/* Time goes back if the status was lost, or is older than the history after a kill. */
static void add(History *history, Sample sample) {
    while (history->count && history->items[history->count - 1].milliseconds >= sample.milliseconds)
        history->count--;
    if (history->count == HISTORY_MAX_SAMPLES)
        thin(history);
    LIST_ADD(history, sample);
}

void history_load(const Store *store, History *history) {
    char *path = layout_path(store, HISTORY_FILE);
    Buffer content = {0};
    Error ignored;
    file_read(path, MAX_FILE_BYTES, &content, &ignored);
    char *text = text_take(&content);
    history->count = 0;
    for (char *rest = text; rest;) {
        Sample sample;
        if (parse_row(strsep(&rest, "\n"), &sample) && rest)
            add(history, sample);
    }
    free(text);
    free(path);
}

static bool save(Store *store, const History *history, Error *error) {
    Buffer text = {0};
    text_add(&text, HEADING);
    for (const Sample *at = history->items; at < history->items + history->count; at++)
        text_add(&text, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
                 at->milliseconds, at->runs, at->edges, at->corpus, at->bugs);
    bool ok = layout_write(store, HISTORY_FILE, buffer_bytes(&text), FILE_SYNCED, error);
    buffer_free(&text);
    return ok;
}

static bool is_due(const History *history, uint64_t now) {
    if (history->count == 0)
        return true;
    uint64_t last = history->items[history->count - 1].milliseconds;
    return now < last || now - last >= MAX(LEAST_SPACING_MS, last / SPACING_DIVISOR);
}

bool history_record(Store *store, History *history, const Status *status, Error *error) {
    /* Until the corpus has been run again, a resumed campaign seems to have lost its coverage. */
    if (!status->seeded)
        return true;
    if (history->count == 0)
        history_load(store, history);
    Sample sample = {(uint64_t)(status->seconds * 1000), status->runs, status->edges,
                     status->corpus, status->bugs - status->bugs_gone};
    if (status->running && !is_due(history, sample.milliseconds))
        return true;
    add(history, sample);
    return save(store, history, error);
}
