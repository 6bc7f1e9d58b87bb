/* Written piece by piece: a tree of a large binary's faults would take more than the audit. */
#include "report/binary/audit.h"

#include "base/text.h"

#include <inttypes.h>

/* The string is printable already, so only these three need an escape. */
static void add_string(Buffer *text, const char *key, const char *string) {
    text_add(text, string ? "\"%s\": \"" : "\"%s\": null", key);
    for (const char *at = string; at && *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\t')
            text_add(text, "\\%c", *at == '\t' ? 't' : *at);
        else
            buffer_append(text, (Bytes){(const uint8_t *)at, 1});
    }
    if (string)
        text_add(text, "\"");
}

static void add_totals(const Totals *totals, Buffer *text) {
    text_add(text,
             ", \"blocks\": %zu, \"probes\": %zu, \"mil\": %zu, \"ril\": %zu, \"error_rate\": %.6f"
             ", \"branches\": %zu, \"blind\": %zu",
             totals->blocks, totals->probes, totals->mil, totals->ril, summary_error_rate(totals),
             totals->branches, totals->blind);
}

static void add_function(const Summary *summary, const FunctionSummary *function, Buffer *text) {
    const Function *code = &summary->audit->code->functions.items[function->index];
    add_string(text, "name", function->name);
    text_add(text, ", ");
    add_string(text, "demangled", function->demangled);
    text_add(text, ", \"address\": %" PRIu64, code->address);
    add_totals(&function->totals, text);
    text_add(text, ", ");
    add_string(text, "doubt", code->doubt ? doubt_text(code->doubt) : NULL);
}

static void add_place(Place place, Buffer *text) {
    add_string(text, "file", place.file);
    text_add(text, ", \"line\": %u", place.line);
}

static void add_fault(const Summary *summary, const Fault *fault, Buffer *text) {
    text_add(text, "\"kind\": \"%s\", \"address\": %" PRIu64 ", ", fault_kind_name(fault->kind),
             fault->address);
    add_string(text, "function", summary->functions.items[fault->function].name);
    text_add(text, ", ");
    add_place(fault->place, text);
    if (fault->branch.file) {
        text_add(text, ", \"branch\": {");
        add_place(fault->branch, text);
        text_add(text, "}");
    }
}

void audit_add_json(const Summary *summary, Buffer *text) {
    text_add(text, "{\"instrumentation\": \"%s\"", probe_kind_name(summary->audit->kind));
    add_totals(&summary->audit->totals, text);
    if (summary->audit->scheme.mirage)
        text_add(text, ", \"sites\": %zu, \"hoisted\": %zu", summary->sites.sites,
                 summary->sites.hoisted);
    text_add(text, ", \"functions_without_probes\": %zu,\n \"functions\": [",
             summary->without_probes);
    for (size_t i = 0; i < summary->functions.count; i++) {
        text_add(text, "%s\n  {", i ? "," : "");
        add_function(summary, &summary->functions.items[i], text);
        text_add(text, "}");
    }
    text_add(text, "],\n \"errors\": [");
    for (size_t i = 0; i < summary->faults.count; i++) {
        text_add(text, "%s\n  {", i ? "," : "");
        add_fault(summary, &summary->faults.items[i], text);
        text_add(text, "}");
    }
    text_add(text, "]}\n");
}
