#include "report/coverage/cov.h"

#include "base/text.h"
#include "report/figures.h"
#include "report/names.h"
#include "report/printable_json.h"

#include <stdio.h>
#include <string.h>

/* A file, or a function in it. */
typedef struct Row {
    const Portions *portions;
    const SourceFile *file;
    const SourceFunction *function;
} Row;

typedef LIST(Row) Rows;

static uint32_t missed(Portion portion) {
    return portion.total - portion.covered;
}

static int compare_rows(const void *a, const void *b) {
    const Portions *left = ((const Row *)a)->portions, *right = ((const Row *)b)->portions;
    if (missed(left->lines) != missed(right->lines))
        return missed(left->lines) > missed(right->lines) ? -1 : 1;
    if (missed(left->edges) != missed(right->edges))
        return missed(left->edges) > missed(right->edges) ? -1 : 1;
    return (left > right) - (left < right);
}

static void add_cell(Portion portion, Buffer *text) {
    char fraction[32] = "";
    if (portion.total)
        snprintf(fraction, sizeof fraction, "%u/%u", portion.covered, portion.total);
    text_add(text, "%13s %6s", fraction, figure_percent(portion.covered, portion.total).text);
}

static void add_row(const Row *row, const char *root, Buffer *text) {
    char *file = name_of_file(row->file->path, root);
    add_cell(row->portions->lines, text);
    add_cell(row->portions->edges, text);
    if (row->function) {
        char *name = name_of_function(row->function->symbol);
        text_add(text, "%11s  %s  %s", figure_count(row->function->visits.inputs).text, name, file);
        text_add(text, row->function->line ? ":%u\n" : "\n", row->function->line);
        free(name);
    } else {
        char fraction[32];
        snprintf(fraction, sizeof fraction, "%u/%u", row->portions->functions.covered,
                 row->portions->functions.total);
        text_add(text, "%11s  %s\n", fraction, file);
    }
    free(file);
}

/* Frees the rows. */
static void add_table(Rows *rows, size_t limit, const char *root, Buffer *text) {
    if (rows->count == 0)
        return;
    qsort(rows->items, rows->count, sizeof(Row), compare_rows);
    bool functions = rows->items[0].function;
    text_add(text, "\n%20s%20s%11s  %s\n", "lines", "edges", functions ? "inputs" : "functions",
             functions ? "function" : "file");
    for (size_t i = 0; i < MIN(rows->count, limit); i++)
        add_row(&rows->items[i], root, text);
    if (rows->count > limit)
        text_add(text, "%53sand %s more, which -n 0 shows\n", "",
                 figure_count(rows->count - limit).text);
    free(rows->items);
}

static void add_total(Portion portion, const char *things, Buffer *text) {
    if (portion.total)
        text_add(text, "  %-10s %6s  %s of %s\n", things,
                 figure_percent(portion.covered, portion.total).text,
                 figure_count(portion.covered).text, figure_count(portion.total).text);
}

void cov_add_text(const Survey *survey, size_t limit, Buffer *text) {
    const Sources *sources = &survey->sources;
    char *root = name_of_root(sources);
    text_add(text, "Coverage of %s", figure_of(survey->counted, "input", "inputs").text);
    if (root[0]) {
        text_add(text, ", with files under ");
        text_add_shell_word(text, root);
    }
    text_add(text, "\n");
    add_total(sources->portions.lines, "lines", text);
    add_total(sources->portions.functions, "functions", text);
    add_total(sources->portions.edges, "edges", text);

    Rows files = {0}, functions = {0};
    for (const SourceFile *file = sources->files.items;
         file < sources->files.items + sources->files.count; file++) {
        if (source_file_is_own(file))
            LIST_ADD(&files, (Row){&file->portions, file, NULL});
        for (size_t i = 0; i < file->functions.count; i++) {
            const SourceFunction *function = &sources->functions.items[file->functions.items[i]];
            LIST_ADD(&functions, (Row){&function->portions, file, function});
        }
    }
    add_table(&files, limit, root, text);
    add_table(&functions, limit, root, text);
    free(root);
}

static json_t *portion_to_json(Portion portion) {
    return json_pack("{sIsI}", "covered", (json_int_t)portion.covered, "total",
                     (json_int_t)portion.total);
}

static json_t *function_to_json(const SourceFunction *function) {
    char *name = name_of_function(function->symbol);
    json_t *json =
        json_pack("{sssosIsIsoso}", "name", name, "symbol", printable_json_string(function->symbol),
                  "line", (json_int_t)function->line, "inputs", (json_int_t)function->visits.inputs,
                  "lines", portion_to_json(function->portions.lines), "edges",
                  portion_to_json(function->portions.edges));
    free(name);
    return json;
}

static json_t *with_portions(json_t *json, const Portions *portions) {
    json_object_set_new(json, "lines", portion_to_json(portions->lines));
    json_object_set_new(json, "functions", portion_to_json(portions->functions));
    json_object_set_new(json, "edges", portion_to_json(portions->edges));
    return json;
}

static json_t *file_to_json(const Sources *sources, const SourceFile *file) {
    json_t *functions = json_array();
    for (size_t i = 0; i < file->functions.count; i++)
        json_array_append_new(
            functions, function_to_json(&sources->functions.items[file->functions.items[i]]));
    json_t *json = with_portions(json_pack("{so}", "path", printable_json_string(file->path)),
                                 &file->portions);
    json_object_set_new(json, "by_function", functions);
    return json;
}

json_t *cov_to_json(const Survey *survey) {
    const Sources *sources = &survey->sources;
    json_t *files = json_array();
    for (size_t i = 0; i < sources->files.count; i++)
        if (source_file_is_own(&sources->files.items[i]))
            json_array_append_new(files, file_to_json(sources, &sources->files.items[i]));
    char *root = name_of_root(sources);
    json_t *json = json_pack("{sIsIso}", "inputs", (json_int_t)survey->counted, "inputs_left_out",
                             (json_int_t)(survey->inputs->count - survey->counted), "root",
                             printable_json_string(root));
    json_object_set_new(with_portions(json, &sources->portions), "files", files);
    free(root);
    return json;
}

static void note_failures(const Survey *survey, PathList *notes) {
    size_t count = 0, first = 0;
    for (size_t i = 0; i < survey->inputs->count; i++)
        if (survey->failed[i] && !count++)
            first = i;
    if (!count)
        return;
    Buffer text = {0};
    text_add(&text, "%s the target crash, hang or run out of memory: try 'mirage repro' on ",
             figure_of(count, "input makes", "inputs make").text);
    text_add_shell_word(&text, survey->inputs->items[first]);
    text_add(&text, ", and resume the campaign to save the bugs.");
    LIST_ADD(notes, text_take(&text));
}

void cov_list_notes(const Survey *survey, PathList *notes) {
    const Sources *sources = &survey->sources;
    size_t bare = 0, left_out = survey->inputs->count - survey->counted;
    for (size_t i = 0; i < sources->functions.count; i++)
        bare += sources->functions.items[i].line == 0;
    size_t stale = survey_count_stale_files(survey);
    if (bare)
        LIST_ADD(notes, memory_format("%s no debug information, so only symbols and edges are "
                                      "known there: add -g to the compiler's flags for lines.",
                                      figure_of(bare, "function has", "functions have").text));
    if (stale)
        LIST_ADD(notes,
                 memory_format("%s changed since the target was built, so lines may have "
                               "moved: rebuild it.",
                               figure_of(stale, "source file has", "source files have").text));
    if (left_out)
        LIST_ADD(
            notes,
            memory_format(
                "%s failed, or could not be run, and so added nothing: has the target changed?",
                figure_of(left_out, "input", "inputs").text));
    note_failures(survey, notes);
    if (survey->inputs->count == 0)
        LIST_ADD(notes, memory_format("The corpus is empty: run 'mirage fuzz' first."));
}
