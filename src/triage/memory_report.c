#include "triage/memory_report.h"

#include "base/text.h"

void memory_report_fill(BugDetails *details, const FreshRun *run, Symboliser *symboliser) {
    const MirageMemoryError *error = &run->memory;
    if (!error->kind)
        return;
    const StackFrame *origin = run->origins[MIRAGE_ALLOCATED];
    size_t count = run->origin_counts[MIRAGE_ALLOCATED];
    bool is_global = error->object == MIRAGE_GLOBAL_VARIABLE;
    char *name = is_global && count ? symboliser_name_global(symboliser, origin)
                                    : memory_format("%s", error->name);
    char text[256];
    mirage_memory_error_describe(error, name, text, sizeof text);
    free(name);
    details->memory_error = text_printable_line(text_bytes(text));
    if (is_global)
        return;
    symboliser_add_calls(&details->allocated, symboliser, origin, count, STACK_ALL_MODULES);
    symboliser_add_calls(&details->freed, symboliser, run->origins[MIRAGE_FREED],
                         run->origin_counts[MIRAGE_FREED], STACK_ALL_MODULES);
    if (error->line && details->allocated.count)
        details->allocated.items[details->allocated.count - 1].line = error->line;
}
