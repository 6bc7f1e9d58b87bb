#include "report/coverage/stuck.h"

#include "base/text.h"
#include "report/coverage/near_misses.h"
#include "report/coverage/operands.h"
#include "report/figures.h"
#include "report/names.h"
#include "report/printable_json.h"
#include "survey/source_code.h"

#define MAX_LISTED_CASES 8U
#define MAX_SOURCE_BYTES 200U

static const char *const cause_names[] = {
    [CAUSE_UNKNOWN] = "unknown",   [CAUSE_BYTES] = "bytes",       [CAUSE_INFERRED] = "inferred",
    [CAUSE_INDIRECT] = "indirect", [CAUSE_UNSTABLE] = "unstable", [CAUSE_CONSTANT] = "constant",
    [CAUSE_POINTER] = "pointer"};

static const char *const kind_names[] = {[MIRAGE_SITE_INTEGER] = "integer",
                                         [MIRAGE_SITE_FLOAT] = "float",
                                         [MIRAGE_SITE_SWITCH] = "switch",
                                         [MIRAGE_SITE_MEMORY] = "memory"};

/* One site's evidence, and what it is about. */
typedef struct StuckSubject {
    Survey *survey;
    const Evidence *evidence;
    const Site *site;
    SiteEnum names;
} StuckSubject;

typedef void ExplainSite(const StuckSubject *subject, Buffer *text);

static json_t *say(ExplainSite *phrase, const StuckSubject *subject) {
    Buffer text = {0};
    phrase(subject, &text);
    return printable_json_take(&text);
}

static void add_outcome(const Site *site, uint32_t outcome, Buffer *text) {
    if (site->kind != MIRAGE_SITE_SWITCH)
        text_add(text, "%s", operand_relation(site, outcome));
    else if (outcome)
        operand_add_number(site, site->constants[outcome - 1], text);
    else
        text_add(text, "default");
}

static void say_left(const StuckSubject *subject, Buffer *text) {
    operand_add(subject->site, &subject->evidence->closest, 0, text);
}

static void say_right(const StuckSubject *subject, Buffer *text) {
    if (subject->site->kind == MIRAGE_SITE_SWITCH)
        add_outcome(subject->site, subject->evidence->outcome, text);
    else
        operand_add(subject->site, &subject->evidence->closest, 1, text);
}

static const char *name_of_operand(const StuckSubject *subject, unsigned side) {
    return site_enum_name(&subject->names, operand_gap_bits(&subject->evidence->closest, side));
}

static const char *name_of_case(const StuckSubject *subject, uint32_t outcome) {
    return subject->site->kind == MIRAGE_SITE_SWITCH && outcome
               ? site_enum_name(&subject->names, subject->site->constants[outcome - 1])
               : NULL;
}

/* "NAME (4)", or the number alone. */
static void say_named(const StuckSubject *subject, unsigned side, Buffer *text) {
    const char *name = name_of_operand(subject, side);
    text_add(text, "%s%s", name ? name : "", name ? " (" : "");
    (side ? say_right : say_left)(subject, text);
    text_add(text, "%s", name ? ")" : "");
}

static void say_cases(const StuckSubject *subject, Buffer *text) {
    const Site *site = subject->site;
    size_t count = 0;
    for (uint32_t n = 1; n <= site->outcomes; n++) {
        uint32_t outcome = n % site->outcomes;
        if (!survey_is_open(subject->survey, site->counter + outcome) ||
            count++ >= MAX_LISTED_CASES)
            continue;
        text_add(text, "%s", count > 1 ? ", " : "");
        const char *name = name_of_case(subject, outcome);
        if (name)
            text_add(text, "%s", name);
        else
            add_outcome(site, outcome, text);
    }
    if (count > MAX_LISTED_CASES)
        text_add(text, " and %s more", figure_count(count - MAX_LISTED_CASES).text);
}

static void say_closest(const StuckSubject *subject, Buffer *text) {
    const Site *site = subject->site;
    if (!subject->evidence->has_operands)
        return;
    text_add(text, "got ");
    say_named(subject, 0, text);
    if (site->kind == MIRAGE_SITE_SWITCH) {
        text_add(text, ", lacks the cases ");
        say_cases(subject, text);
    } else if (site->bits == 1 && site->constants) {
        text_add(text, ", needs %s",
                 operand_gap_bits(&subject->evidence->closest, 0) ? "false" : "true");
    } else {
        text_add(text, ", needs %s ", operand_relation(site, subject->evidence->outcome));
        say_named(subject, 1, text);
    }
}

static void say_reached(const StuckSubject *subject, Buffer *text) {
    const SiteVisits *visits = &subject->survey->sites.items[subject->evidence->blocker.site];
    text_add(text, "%s%s, by %s of %s", visits->saturated ? "at least " : "",
             figure_of(visits->times, "time", "times").text,
             figure_count(visits->visits.inputs).text,
             figure_of(subject->survey->counted, "input", "inputs").text);
}

static void say_behind(const StuckSubject *subject, Buffer *text) {
    const Blocker *blocker = &subject->evidence->blocker;
    bool by_lines = blocker->all.lines;
    uint32_t shared = by_lines ? blocker->all.lines - blocker->own.lines
                               : blocker->all.edges - MIN(blocker->own.edges, blocker->all.edges);
    if (by_lines)
        text_add(text, "%s and ", figure_of(blocker->own.lines, "line", "lines").text);
    text_add(text, "%s", figure_of(blocker->own.edges, "edge", "edges").text);
    if (shared)
        text_add(text, ", plus %s counted above",
                 figure_of(shared, by_lines ? "line" : "edge", by_lines ? "lines" : "edges").text);
}

static void say_cause(const StuckSubject *subject, Buffer *text) {
    static const char *const sentences[] = {
        [CAUSE_UNKNOWN] = "not known: the taint variant recorded nothing here",
        [CAUSE_INDIRECT] = "not known: no byte was found that moves these operands, so look at "
                           "the earlier branches that set them",
        [CAUSE_UNSTABLE] = "no input byte: its operands differ between runs of one input, as time, "
                           "chance or kept state would",
        [CAUSE_CONSTANT] = "no input byte was found: its operands have never changed, so look at "
                           "the target's options, the harness, or the code that sets them",
        [CAUSE_POINTER] = "no input byte directly: it tests a pointer, which an option, the "
                          "harness, an allocation or earlier branches set"};
    const Evidence *evidence = subject->evidence;
    if (evidence->cause != CAUSE_BYTES && evidence->cause != CAUSE_INFERRED) {
        text_add(text, "%s", sentences[evidence->cause]);
        return;
    }
    if (evidence->option_decides)
        text_add(text, "the option %s", evidence->option);
    else
        operand_add_origins(&evidence->origins, text);
    text_add(text, " of corpus/%s",
             path_name(subject->survey->inputs->items[evidence->input_number]));
    text_add(text, "%s", evidence->origins.text ? ", read as a numeral" : "");
    text_add(text, "%s", evidence->cause == CAUSE_INFERRED ? ", found by trying changes" : "");
}

static void say_option(const StuckSubject *subject, Buffer *text) {
    const Evidence *evidence = subject->evidence;
    text_add(text, "%s passes it: %s", evidence->option,
             subject->survey->form == INPUT_WITH_OPTIONS
                 ? "the campaign has yet to try that"
                 : "add that to the command, or " MIRAGE_OPTIONS_MARK " to fuzz all options");
}

static void say_phantom(const StuckSubject *subject, Buffer *text) {
    if (subject->evidence->phantom_passed)
        text_add(text, "has passed it, but no input that reaches it does yet");
    else if (subject->site->flags & MIRAGE_SITE_HOISTED)
        text_add(text, "has not passed it");
    else
        text_add(text, "has not passed it, and cannot evaluate it any earlier");
}

static json_t *source_to_json(const char *file, uint32_t number) {
    Buffer content = {0}, text = {0};
    if (number && source_code_read(file, &content)) {
        Bytes line = source_code_line(buffer_bytes(&content), number);
        for (size_t i = 0; i < MIN(line.size, MAX_SOURCE_BYTES); i++)
            text_add(&text, "%c", line.data[i] == '\t' || !line.data[i] ? ' ' : line.data[i]);
    }
    buffer_free(&content);
    return printable_json_take(&text);
}

static json_t *missing_to_json(const StuckSubject *subject) {
    json_t *missing = json_array();
    for (uint32_t outcome = 0; outcome < subject->site->outcomes; outcome++) {
        if (!survey_is_open(subject->survey, subject->site->counter + outcome))
            continue;
        Buffer text = {0};
        add_outcome(subject->site, outcome, &text);
        json_array_append_new(missing, json_stringn((const char *)text.data, text.size));
        buffer_free(&text);
    }
    return missing;
}

static void add_name(const StuckSubject *subject, uint64_t value, json_t *names) {
    const char *name = site_enum_name(&subject->names, value);
    if (!name)
        return;
    Buffer number = {0};
    operand_add_number(subject->site, value, &number);
    char *key = text_take(&number);
    json_object_set_new(names, key, json_string(name));
    free(key);
}

/* From the numbers of `closest` and `missing` to their enumerators. */
static json_t *names_to_json(const StuckSubject *subject) {
    const Site *site = subject->site;
    json_t *names = json_object();
    if (subject->evidence->has_operands)
        add_name(subject, operand_gap_bits(&subject->evidence->closest, 0), names);
    for (uint32_t i = 1; subject->names.count && i < site->outcomes; i++)
        if (site->kind != MIRAGE_SITE_SWITCH || survey_is_open(subject->survey, site->counter + i))
            add_name(subject, site->constants[i - 1], names);
    return names;
}

static json_t *closest_to_json(const StuckSubject *subject) {
    const Evidence *evidence = subject->evidence;
    if (!evidence->has_operands)
        return json_null();
    return json_pack("{sosssoso}", "left", say(say_left, subject), "needs",
                     operand_relation(subject->site, evidence->outcome), "right",
                     say(say_right, subject), "input",
                     printable_json_string(subject->survey->inputs->items[evidence->input_number]));
}

static json_t *place_to_json(const StuckSubject *subject) {
    Sources *sources = &subject->survey->sources;
    SourceSpot spot = sources_spot(sources, &subject->survey->program, subject->site);
    char *function = spot.function == NO_INDEX
                         ? NULL
                         : name_of_function(sources->functions.items[spot.function].symbol);
    /* A site that the compiler made up has no line, and the table may name another file for it. */
    bool placed = spot.line != NO_INDEX;
    json_t *json = json_pack(
        "{sosIss?so}", "file", printable_json_string(sources->files.items[spot.file].path), "line",
        (json_int_t)(placed ? subject->site->line : 0), "function", function, "source",
        source_to_json(subject->site->file, placed ? subject->site->line : 0));
    free(function);
    return json;
}

static json_t *site_to_json(const StuckSubject *subject) {
    const Evidence *evidence = subject->evidence;
    const Blocker *blocker = &evidence->blocker;
    const SiteVisits *visits = &subject->survey->sites.items[blocker->site];
    json_t *json = place_to_json(subject), *bytes = json_array();
    for (uint32_t i = 0; i < evidence->origins.count; i++)
        json_array_append_new(bytes, json_integer(evidence->origins.offsets[i]));
    json_object_update_new(
        json, json_pack("{sssos{sIsIsIsI}s{sIsI}}", "kind", kind_names[subject->site->kind],
                        "missing", missing_to_json(subject), "behind", "lines",
                        (json_int_t)blocker->own.lines, "edges", (json_int_t)blocker->own.edges,
                        "all_lines", (json_int_t)blocker->all.lines, "all_edges",
                        (json_int_t)blocker->all.edges, "reached", "inputs",
                        (json_int_t)visits->visits.inputs, "times", (json_int_t)visits->times));
    json_object_update_new(json, json_pack("{sosssosbsbsb}", "closest", closest_to_json(subject),
                                           "cause", cause_names[evidence->cause], "bytes", bytes,
                                           "length", evidence->origins.length, "hoisted",
                                           (subject->site->flags & MIRAGE_SITE_HOISTED) != 0,
                                           "phantom_passed", evidence->phantom_passed));
    json_object_set_new(json, "names", names_to_json(subject));
    json_object_set_new(json, "option",
                        evidence->option[0] ? json_string(evidence->option) : json_null());
    json_t *words = json_pack("{sosososo}", "behind", say(say_behind, subject), "reached",
                              say(say_reached, subject), "closest", say(say_closest, subject),
                              "decided by", say(say_cause, subject));
    if (evidence->option[0] && !evidence->option_decides)
        json_object_set_new(words, "option", say(say_option, subject));
    json_object_set_new(words, "phantom", say(say_phantom, subject));
    json_object_set_new(json, "words", words);
    return json;
}

json_t *stuck_site_to_json(Survey *survey, uint32_t site, const Evidence *evidence) {
    StuckSubject subject = {survey, evidence, .site = &survey->program.sites.items[site]};
    if (!evidence)
        return place_to_json(&subject);
    Buffer source = {0};
    if (source_code_read(subject.site->file, &source))
        subject.names = enums_of_site(survey_enums(survey), subject.site, buffer_bytes(&source));
    json_t *json = site_to_json(&subject);
    site_enum_free(&subject.names);
    buffer_free(&source);
    return json;
}

json_t *stuck_to_json(Survey *survey, const EvidenceList *evidence, size_t frontier_size) {
    json_t *sites = json_array();
    for (size_t i = 0; i < evidence->count; i++) {
        const Evidence *own = &evidence->items[i];
        json_array_append_new(sites, stuck_site_to_json(survey, own->blocker.site, own));
    }
    char *root = name_of_root(&survey->sources);
    json_t *json =
        json_pack("{sIsIsoso}", "inputs", (json_int_t)survey->counted, "frontier",
                  (json_int_t)frontier_size, "root", printable_json_string(root), "sites", sites);
    free(root);
    return json;
}

void stuck_add_misses(json_t *stuck, const Survey *survey, const NearMisses *misses, size_t count) {
    json_t *list = json_array();
    for (const NearMiss *miss = misses->items; json_array_size(list) < count; miss++) {
        json_t *json = near_miss_to_json(survey, miss);
        json_object_set_new(json, "source", source_to_json(miss->file, miss->hazard.line));
        json_array_append_new(list, json);
    }
    json_object_set_new(stuck, "hazards", json_integer((json_int_t)misses->count));
    json_object_set_new(stuck, "misses", list);
}

static const char *string_at(const json_t *object, const char *key) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

static void add_site(const json_t *site, const char *root, Buffer *text) {
    const char *function = string_at(site, "function"), *source = string_at(site, "source");
    json_int_t line = json_integer_value(json_object_get(site, "line"));
    char *file = name_of_file(string_at(site, "file"), root);
    text_add(text, "%s", file);
    free(file);
    if (line)
        text_add(text, ":%lld", line);
    text_add(text, "%s%s\n", function[0] ? " in " : "", function);
    if (source[0])
        text_add(text, "    | %s\n", source);
    json_t *words = json_object_get(site, "words");
    for (void *at = json_object_iter(words); at; at = json_object_iter_next(words, at))
        if (json_is_string(json_object_iter_value(at)))
            text_add(text, "    %-11s %s\n", json_object_iter_key(at),
                     json_string_value(json_object_iter_value(at)));
}

static void add_misses(const json_t *stuck, Buffer *text) {
    const json_t *misses = json_object_get(stuck, "misses");
    size_t total = (size_t)json_integer_value(json_object_get(stuck, "hazards"));
    if (total)
        text_add(text, "\nThe input controls %s. These are the nearest misses of each kind.\n",
                 figure_of(total, "hazard", "hazards").text);
    for (size_t i = 0; i < json_array_size(misses); i++) {
        text_add(text, "\nH%zu. ", i + 1);
        add_site(json_array_get(misses, i), string_at(stuck, "root"), text);
    }
}

void stuck_add_text(const json_t *stuck, Buffer *text) {
    const json_t *sites = json_object_get(stuck, "sites");
    size_t total = (size_t)json_integer_value(json_object_get(stuck, "frontier"));
    const char *root = string_at(stuck, "root");
    text_add(text, "%s reached, but not passed in every way",
             total ? figure_of(total, "site is", "sites are").text : "No site is");
    text_add(text, "%s%s%s\n", total && root[0] ? ". Files are under " : "", total ? root : "",
             total && root[0] ? "" : ".");
    for (size_t i = 0; i < json_array_size(sites); i++) {
        text_add(text, "\n%zu. ", i + 1);
        add_site(json_array_get(sites, i), root, text);
    }
    if (total > json_array_size(sites))
        text_add(text, "\n%s more have less behind them: -n N shows N sites, and -n 0 all.\n",
                 figure_count(total - json_array_size(sites)).text);
    add_misses(stuck, text);
}
