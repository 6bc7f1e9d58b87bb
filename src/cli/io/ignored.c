#include "cli/io/ignored.h"

#include "afl/variables.h"
#include "cli/io/console.h"

#include <string.h>

void ignored_mark(const PathList *names, BugList *bugs) {
    for (size_t i = 0; i < bugs->count; i++)
        bugs->items[i].ignored |= bug_is_listed(&bugs->items[i], bugs, names);
}

void ignored_complain_of_unused(const PathList *names, const BugList *bugs) {
    for (size_t i = 0; i < names->count; i++) {
        bool used =
            strcmp(names->items[i], "timeout") == 0 && afl_variables_value("AFL_IGNORE_TIMEOUTS");
        for (size_t j = 0; j < bugs->count; j++)
            used |= bug_answers_to(&bugs->items[j], bugs, names->items[i]);
        if (!used)
            console_complain("warning: --ignore-bug %s matches no bug's ID or kind",
                             names->items[i]);
    }
}

void ignored_complain_of_unused_in_suite(const PathList *names, const Suite *suite) {
    BugList all = {0};
    for (size_t i = 0; i < suite->count; i++)
        for (size_t j = 0; j < suite->items[i].bugs.count; j++)
            LIST_ADD(&all, suite->items[i].bugs.items[j]);
    ignored_complain_of_unused(names, &all);
    free(all.items);
}
