#include "report/hosts.h"

#include "base/text.h"
#include "report/figures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NAMED_FINDERS 3U

typedef enum Column {
    NAME,
    STATE,
    BUILD,
    WORKERS, /* numbers from here on */
    SHARE,
    RUNS,
    SPEED,
    CORPUS,
    EDGES,
    BUGS,
    REFUSED
} Column;

static const char *const headings[HOST_COLUMNS] = {"host",  "state", "build",  "workers",
                                                   "sites", "runs",  "runs/s", "corpus",
                                                   "edges", "bugs",  "refused"};

const char *host_heading(size_t column) {
    return headings[column];
}

static const char *state_of(const Host *host) {
    return host->lost ? "lost" : host->status.running ? "running" : "stopped";
}

HostCell host_cell(const Host *host, size_t column) {
    const Status *status = &host->status;
    const uint64_t counts[HOST_COLUMNS] = {[WORKERS] = status->workers,
                                           [RUNS] = status->runs,
                                           [SPEED] = (uint64_t)status->runs_per_second,
                                           [CORPUS] = status->corpus,
                                           [EDGES] = status->edges,
                                           [BUGS] = status->bugs,
                                           [REFUSED] = host->traffic.refused};
    HostCell cell;
    if (column == NAME || column == STATE)
        snprintf(cell.text, sizeof cell.text, "%s",
                 column == NAME ? host->identity.name : state_of(host));
    else if (column == BUILD)
        snprintf(cell.text, sizeof cell.text, "%08" PRIx64, host->build >> 32);
    else if (column == SHARE)
        snprintf(cell.text, sizeof cell.text, "%.1f%%", host->share * 100);
    else
        snprintf(cell.text, sizeof cell.text, "%s", figure_count(counts[column]).text);
    return cell;
}

static void add_cell(Buffer *text, size_t column, size_t width, const char *cell) {
    text_add(text, "%*s%s", column < WORKERS ? -(int)width : (int)width, cell,
             column + 1 < HOST_COLUMNS ? "  " : "\n");
}

void hosts_add_table(Buffer *text, const Mirror *mirror) {
    const HostList *hosts = &mirror->hosts;
    size_t widths[HOST_COLUMNS];
    for (size_t column = 0; column < HOST_COLUMNS; column++) {
        widths[column] = strlen(headings[column]);
        for (size_t i = 0; i < hosts->count; i++) {
            HostCell cell = host_cell(&hosts->items[i], column);
            widths[column] = MAX(widths[column], strlen(cell.text));
        }
        add_cell(text, column, widths[column], headings[column]);
    }
    bool mixed = false;
    for (size_t i = 0; i < hosts->count; i++) {
        for (size_t column = 0; column < HOST_COLUMNS; column++) {
            HostCell cell = host_cell(&hosts->items[i], column);
            add_cell(text, column, widths[column], cell.text);
        }
        mixed |= hosts->items[i].build != hosts->items[0].build;
    }
    if (mixed)
        text_add(text, "Hosts with different builds exchange only inputs, and their edges are not "
                       "comparable.\n");
}

static json_t *hex(uint64_t number) {
    return json_sprintf("%016" PRIx64, number);
}

static json_t *host_json(const Host *host) {
    json_t *json =
        json_pack("{ss so ss so sf}", "name", host->identity.name, "id", hex(host->identity.id),
                  "state", state_of(host), "build", hex(host->build), "share", host->share);
    traffic_counts_encode(&host->traffic, json);
    json_object_update_missing_new(json, status_encode(&host->status));
    json_object_del(json, "format");
    json_object_del(json, "mirage_version");
    return json;
}

json_t *hosts_json(const Mirror *mirror) {
    json_t *json = json_array();
    for (size_t i = 0; i < mirror->hosts.count; i++)
        json_array_append_new(json, host_json(&mirror->hosts.items[i]));
    return json;
}

json_t *hosts_json_bug_finders(const Mirror *mirror, const char *id) {
    json_t *json = json_array();
    for (size_t i = 0; i < mirror->hosts.count; i++) {
        const Bug *bug = host_bug(&mirror->hosts.items[i], id);
        if (bug && !bug->gone)
            json_array_append_new(json, json_string(mirror->hosts.items[i].identity.name));
    }
    return json;
}

void hosts_add_bug_finders(Buffer *text, const Mirror *mirror, const char *id) {
    json_t *names = hosts_json_bug_finders(mirror, id);
    size_t count = json_array_size(names);
    for (size_t i = 0; i < MIN(count, NAMED_FINDERS); i++)
        text_add(text, "%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)));
    if (count > NAMED_FINDERS)
        text_add(text, " and %zu more", count - NAMED_FINDERS);
    if (!count)
        text_add(text, "none");
    json_decref(names);
}
