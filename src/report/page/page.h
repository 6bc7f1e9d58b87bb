/* One HTML file that needs no other. The facts travel in it as JSON, and its script puts them on
 * the screen as text, so nothing that a target says can become markup. */
#ifndef MIRAGE_REPORT_PAGE_PAGE_H
#define MIRAGE_REPORT_PAGE_PAGE_H

#include "cluster/mirror.h"
#include "report/overview.h"
#include "survey/sources.h"

/* An object with `status`, `history` and `bugs`, and `hosts` if there is a `mirror`. The caller may
 * add `coverage`, `stuck` and `notes`. */
json_t *page_facts(const Overview *overview, const Store *store, const Mirror *mirror);

/* `sources` are those of `coverage`, or empty. */
void page_add(const json_t *facts, const Sources *sources, Buffer *page);

#endif
