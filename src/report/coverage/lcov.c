/* The tracefile that geninfo(1) describes. Its counts are inputs. */
#include "report/coverage/cov.h"

#include "base/file.h"
#include "base/text.h"
#include "report/figures.h"
#include "survey/source_code.h"

#include <string.h>

/* genhtml puts a function's name into its pages nearly as it is, and a comma would end it. */
static void add_symbol(const char *symbol, Buffer *text) {
    for (const char *at = symbol; *at; at++) {
        bool plain = *at > ' ' && *at < 0x7f && !strchr(",<>&\"'", *at);
        text_add(text, plain ? "%c" : "\\x%02x", (unsigned char)*at);
    }
    text_add(text, "\n");
}

static void add_functions(const Sources *sources, const SourceFile *file, Buffer *text) {
    Portion portion = {0};
    for (size_t i = 0; i < file->functions.count; i++) {
        const SourceFunction *function = &sources->functions.items[file->functions.items[i]];
        if (!function->line)
            continue;
        text_add(text, "FN:%u,", function->line);
        add_symbol(function->symbol, text);
        text_add(text, "FNDA:%u,", function->visits.inputs);
        add_symbol(function->symbol, text);
        portion.total++;
        portion.covered += function->visits.inputs > 0;
    }
    text_add(text, "FNF:%u\nFNH:%u\n", portion.total, portion.covered);
}

/* A line's sites are its blocks, and their outcomes its branches. */
static void add_branches(const Survey *survey, const IndexList *sites, Buffer *text) {
    Portion portion = {0};
    Map blocks = {0};
    for (size_t i = 0; i < sites->count; i++) {
        const Site *site = &survey->program.sites.items[sites->items[i]];
        uint32_t block = (*map_at(&blocks, site->line))++;
        bool reached = survey->sites.items[sites->items[i]].visits.inputs;
        for (uint32_t outcome = 0; outcome < site->outcomes; outcome++) {
            uint32_t inputs = survey->counter_inputs.items[site->counter + outcome];
            if (!inputs && !survey_is_open(survey, site->counter + outcome))
                continue;
            text_add(text, "BRDA:%u,%u,%u,", site->line, block, outcome);
            text_add(text, reached ? "%u\n" : "-\n", inputs);
            portion.total++;
            portion.covered += inputs > 0;
        }
    }
    text_add(text, "BRF:%u\nBRH:%u\n", portion.total, portion.covered);
    map_free(&blocks);
}

static void add_file(const Survey *survey, const SourceFile *file, const IndexList *sites,
                     Buffer *text) {
    char *absolute = path_absolute(file->path), *path = text_printable_line(text_bytes(absolute));
    text_add(text, "TN:\nSF:%s\n", path);
    free(path);
    free(absolute);
    add_functions(&survey->sources, file, text);
    add_branches(survey, sites, text);
    for (size_t i = 0; i < file->lines.count; i++) {
        const SourceLine *line = &survey->sources.lines.items[file->lines.items[i]];
        text_add(text, "DA:%u,%u\n", line->number, line->visits.inputs);
    }
    text_add(text, "LF:%u\nLH:%u\nend_of_record\n", file->portions.lines.total,
             file->portions.lines.covered);
}

/* The format has no escapes, so a path that needs one cannot be opened by its readers. */
static bool can_be_opened(const char *path) {
    char *printable = text_printable_line(text_bytes(path));
    bool ok = strcmp(printable, path) == 0 && source_code_is_readable(path);
    free(printable);
    return ok;
}

bool cov_add_lcov(Survey *survey, Buffer *text, PathList *notes, Error *error) {
    Sources *sources = &survey->sources;
    if (sources->lines.count == 0)
        return error_set(error, "--lcov needs lines, and the target has no debug information: add "
                                "-g to the compiler's flags");
    size_t count = sources->files.count, readable = 0, lost = 0;
    for (size_t i = 0; i < count; i++)
        readable +=
            sources->files.items[i].lines.count && can_be_opened(sources->files.items[i].path);
    IndexList *sites = memory_new(count, sizeof *sites); /* by file */
    for (uint32_t i = 0; i < survey->program.sites.count; i++) {
        SourceSpot spot = sources_spot(sources, &survey->program, &survey->program.sites.items[i]);
        if (spot.line != NO_INDEX)
            LIST_ADD(&sites[spot.file], i);
    }
    for (size_t i = 0; i < count; i++) {
        const SourceFile *file = &sources->files.items[i];
        /* If none is here, the tracefile is for a machine that has them. */
        if (file->lines.count && (readable == 0 || can_be_opened(file->path)))
            add_file(survey, file, &sites[i], text);
        else
            lost += file->lines.count > 0;
        free(sites[i].items);
    }
    free(sites);
    if (lost)
        LIST_ADD(notes, memory_format("The tracefile lacks %s that genhtml could not read.",
                                      figure_of(lost, "source file", "source files").text));
    return true;
}
