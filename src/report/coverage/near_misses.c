#include "report/coverage/near_misses.h"

#include "base/text.h"
#include "report/coverage/operands.h"
#include "report/figures.h"
#include "report/names.h"
#include "report/printable_json.h"

static const char *const hazard_names[MIRAGE_HAZARD_KINDS] = {
    [MIRAGE_HAZARD_INDEX] = "index",        [MIRAGE_HAZARD_LENGTH] = "length",
    [MIRAGE_HAZARD_STRING] = "string",      [MIRAGE_HAZARD_ALLOCATION] = "allocation",
    [MIRAGE_HAZARD_DIVISOR] = "divisor",    [MIRAGE_HAZARD_NULL] = "null",
    [MIRAGE_HAZARD_RECURSION] = "recursion"};

static void say_nearest(const MirageHazard *hazard, Buffer *text) {
    uint64_t size = hazard->value[MIRAGE_HAZARD_SIZE];
    if (hazard_is_access(hazard))
        text_add(text, "%s %s at offset %s of %s, with %s to spare",
                 hazard->writes ? "writes" : "reads",
                 figure_of((uint64_t)(hazard->end - hazard->start), "byte", "bytes").text,
                 figure_count((uint64_t)hazard->start).text, figure_count(size).text,
                 figure_count((uint64_t)hazard_room(hazard)).text);
    else if (hazard->kind == MIRAGE_HAZARD_ALLOCATION)
        text_add(text, "allocates %s", figure_of(size, "byte", "bytes").text);
    else if (hazard->kind == MIRAGE_HAZARD_DIVISOR)
        text_add(text, "divides by %s", figure_count(hazard->value[MIRAGE_HAZARD_AMOUNT]).text);
    else if (hazard->kind == MIRAGE_HAZARD_NULL)
        text_add(text, "follows a pointer without a test");
    else
        text_add(text, "recurs %s deep", figure_of((uint64_t)hazard->end, "call", "calls").text);
}

static void say_control(const NearMiss *miss, Buffer *text) {
    const MirageHazard *hazard = &miss->hazard;
    MirageInputPart part = hazard->consumed.end ? hazard->consumed : hazard->rest;
    if (miss->origins.count || miss->origins.length)
        operand_add_origins(&miss->origins, text);
    else if (!part.end)
        text_add(text, "the passes of a loop in a run");
    else if (hazard->kind == MIRAGE_HAZARD_NULL)
        text_add(text, "the step at byte %u", part.start);
    else
        text_add(text, "%s bytes %u-%u", hazard->consumed.end ? "repeats of" : "the presence of",
                 part.start, part.end - 1);
}

json_t *near_miss_to_json(const Survey *survey, const NearMiss *miss) {
    const MirageHazard *hazard = &miss->hazard;
    const char *input = survey->inputs->items[miss->input_number];
    Buffer nearest = {0}, control = {0};
    say_nearest(hazard, &nearest);
    say_control(miss, &control);
    text_add(&control, " of corpus/%s", path_name(input));
    json_t *bytes = json_array();
    for (uint32_t i = 0; i < miss->origins.count; i++)
        json_array_append_new(bytes, json_integer(miss->origins.offsets[i]));
    char *function = name_of_function(miss->function);
    json_t *json = json_pack(
        "{sosIss?sssososos{sssoso}}", "file", printable_json_string(miss->file), "line",
        (json_int_t)hazard->line, "function", function, "kind", hazard_names[hazard->kind], "spare",
        hazard_is_access(hazard) ? json_integer(hazard_room(hazard)) : json_null(), "bytes", bytes,
        "input", printable_json_string(input), "words", "hazard", hazard_names[hazard->kind],
        "nearest", printable_json_take(&nearest), "decided by", printable_json_take(&control));
    free(function);
    return json;
}
