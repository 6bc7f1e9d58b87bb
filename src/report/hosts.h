/* The hosts of a cluster, for people and as JSON. */
#ifndef MIRAGE_REPORT_HOSTS_H
#define MIRAGE_REPORT_HOSTS_H

#include "cluster/mirror.h"

#define HOST_COLUMNS 11U

/* Printable, but not escaped for a page. */
typedef struct HostCell {
    char text[96];
} HostCell;

const char *host_heading(size_t column);
HostCell host_cell(const Host *host, size_t column);

/* The table, and a line about different builds if there are any. */
void hosts_add_table(Buffer *text, const Mirror *mirror);

/* An array, which the caller owns. docs/cluster.md lists its keys. */
json_t *hosts_json(const Mirror *mirror);

/* The names of the hosts that have reproduced a bug: the first few, and all of them. */
void hosts_add_bug_finders(Buffer *text, const Mirror *mirror, const char *id);
json_t *hosts_json_bug_finders(const Mirror *mirror, const char *id);

#endif
