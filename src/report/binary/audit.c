#include "report/binary/audit.h"

#include "base/text.h"
#include "report/figures.h"

#include <inttypes.h>

#define WORST_SHOWN 10U

/* Ends the row before it. */
static void add_row(Buffer *text, const char *label, size_t count) {
    text_add(text, "\n%-17s%s", label, figure_count(count).text);
}

static void add_totals(const Summary *summary, Buffer *text) {
    const Totals *totals = &summary->audit->totals;
    text_add(text, "%-17s%s", "instrumentation", probe_kind_name(summary->audit->kind));
    add_row(text, "functions", summary->functions.count);
    text_add(text, " (%s more have no probe and are left out)",
             figure_count(summary->without_probes).text);
    if (summary->doubtful)
        add_row(text, "uncertain flow", summary->doubtful);
    add_row(text, "blocks", totals->blocks);
    add_row(text, "probes", totals->probes);
    add_row(text, "MIL", totals->mil);
    add_row(text, "RIL", totals->ril);
    text_add(text, "\n%-17s%.1f%%", "error rate", 100 * summary_error_rate(totals));
    add_row(text, "blind branches", totals->blind);
    text_add(text, " of %s", figure_count(totals->branches).text);
    if (summary->audit->scheme.mirage) {
        add_row(text, "sites", summary->sites.sites);
        text_add(text, " (%s hoisted)", figure_count(summary->sites.hoisted).text);
    }
    text_add(text, "\n");
}

static void add_worst(const Summary *summary, Buffer *text) {
    for (size_t i = 0; i < MIN(summary->functions.count, WORST_SHOWN); i++) {
        const FunctionSummary *function = &summary->functions.items[i];
        const Totals *totals = &function->totals;
        if (totals->blind + totals->mil + totals->ril == 0)
            return;
        if (i == 0)
            text_add(text, "\n%7s %7s %7s %7s  %s\n", "blind", "MIL", "RIL", "blocks", "function");
        text_add(text, "%7zu %7zu %7zu %7zu  %s\n", totals->blind, totals->mil, totals->ril,
                 totals->blocks, function->demangled);
    }
}

void audit_add_text(const Summary *summary, Buffer *text) {
    add_totals(summary, text);
    add_worst(summary, text);
    for (size_t i = 0; i < summary->faults.count; i++) {
        const Fault *fault = &summary->faults.items[i];
        text_add(text, "%s%-5s 0x%" PRIx64 " %s", i ? "" : "\n", fault_kind_name(fault->kind),
                 fault->address, summary->functions.items[fault->function].demangled);
        if (fault->place.file)
            text_add(text, " %s:%u", fault->place.file, fault->place.line);
        text_add(text, "\n");
    }
}
