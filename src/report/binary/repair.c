#include "report/binary/repair.h"

#include "base/text.h"
#include "elf/name.h"

#include <inttypes.h>
#include <jansson.h>

/* The caller frees it. */
static char *name_of(const Function *function, char *(*show)(const char *)) {
    return function->name ? show(function->name) : memory_format("0x%" PRIx64, function->address);
}

void repair_add_text(const Audit *audit, const Repair *repair, Buffer *text) {
    text_add(text, "instrumentation      %s\n", probe_kind_name(audit->kind));
    text_add(text, "functions rewritten  %zu\n", repair->rewritten);
    text_add(text, "probes added         %zu\n", repair->added);
    text_add(text, "probes removed       %zu\n", repair->removed);
    text_add(text, "functions left alone %zu\n", repair->skipped.count);
    for (size_t i = 0; i < repair->skipped.count; i++) {
        const Skip *skip = &repair->skipped.items[i];
        const Totals *totals = &audit->functions[skip->function].totals;
        char *name = name_of(&audit->code->functions.items[skip->function], name_demangled);
        text_add(text, "  %s (%zu MIL, %zu RIL, %zu blind): %s\n", name, totals->mil, totals->ril,
                 totals->blind, skip->reason);
        free(name);
    }
}

static json_t *skip_as_json(const Audit *audit, const Skip *skip) {
    const Function *function = &audit->code->functions.items[skip->function];
    const Totals *totals = &audit->functions[skip->function].totals;
    char *name = name_of(function, name_printable);
    json_t *object =
        json_pack("{ss sI sI sI sI ss}", "name", name, "address", (json_int_t)function->address,
                  "mil", (json_int_t)totals->mil, "ril", (json_int_t)totals->ril, "blind",
                  (json_int_t)totals->blind, "reason", skip->reason);
    free(name);
    return object;
}

void repair_add_json(const Audit *audit, const Repair *repair, Buffer *text) {
    json_t *skipped = json_array();
    for (size_t i = 0; i < repair->skipped.count; i++)
        json_array_append_new(skipped, skip_as_json(audit, &repair->skipped.items[i]));
    json_t *facts =
        json_pack("{ss sI sI sI so}", "instrumentation", probe_kind_name(audit->kind), "rewritten",
                  (json_int_t)repair->rewritten, "added", (json_int_t)repair->added, "removed",
                  (json_int_t)repair->removed, "skipped", skipped);
    char *dump = json_dumps(facts, JSON_INDENT(2));
    text_add(text, "%s\n", dump ? dump : "null");
    free(dump);
    json_decref(facts);
}
