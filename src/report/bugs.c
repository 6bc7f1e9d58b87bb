#include "report/bugs.h"

#include "base/text.h"
#include "report/figures.h"

#include <string.h>

static const struct {
    const char *state, *other_state, *one, *many;
} groups[] = {
    {"gone", "", "bug no longer reproduces", "bugs no longer reproduce"},
    {"unconfirmed", "", "flaky crash did not recur in a fresh process",
     "flaky crashes did not recur in a fresh process"},
    {"ignored", "", "bug is ignored", "bugs are ignored"},
    {"open", "flaky", "bug found", "bugs found"},
};

void bugs_add_line(Buffer *text, const Bug *bug) {
    text_add(text, "%s%s%s", bug->id, bug->place[0] ? " in " : "", bug->place);
    if (bug_is_flaky(bug) && !bug->gone)
        text_add(text, " (flaky: %u of %u runs)", bug->reproduced, bug->tries);
    text_add(text, "%s\n", bug->checked ? " (by --check)" : "");
}

static bool is_in_group(const Bug *bug, size_t group) {
    return strcmp(bug_state(bug), groups[group].state) == 0 ||
           strcmp(bug_state(bug), groups[group].other_state) == 0;
}

static void add_bug(Buffer *text, const Bug *bug, const Store *store) {
    char *path = bug_report_path(store, bug->id);
    text_add(text, "  ");
    bugs_add_line(text, bug);
    text_add(text, "      ");
    text_add_shell_word(text, path);
    text_add(text, "\n");
    free(path);
}

void bugs_add_summary(Buffer *text, const BugList *bugs, const Store *store, BugNote *note,
                      const void *context) {
    for (size_t group = 0; group < COUNT_OF(groups); group++) {
        size_t count = 0;
        for (size_t i = 0; i < bugs->count; i++)
            count += is_in_group(&bugs->items[i], group);
        if (count)
            text_add(text, "%s:\n", figure_of(count, groups[group].one, groups[group].many).text);
        for (const Bug *bug = bugs->items; count && bug < bugs->items + bugs->count; bug++) {
            if (!is_in_group(bug, group))
                continue;
            add_bug(text, bug, store);
            if (note)
                note(text, bug, context);
        }
    }
    bool others = false;
    for (size_t i = 0; i < bugs->count; i++)
        others |= !bugs->items[i].gone;
    if (!bug_count_failing(bugs))
        text_add(text, others ? "No other bugs found.\n" : "No bugs found.\n");
}
