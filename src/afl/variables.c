#include "afl/variables.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "AFL_"
#define SPACES " \t\r\n"

static bool has_name(const AflVariable *row, const char *name) {
    char *patterns = memory_format("%s", row->names);
    bool found = false;
    for (char *rest = patterns; rest && !found;)
        found = fnmatch(strsep(&rest, " "), name, 0) == 0;
    free(patterns);
    return found;
}

const AflVariable *afl_variables_find(const char *name) {
    for (const AflVariable *row = afl_variables; row->names; row++)
        if (has_name(row, name))
            return row;
    return NULL;
}

static void list_names(const AflVariable *row, PathList *names) {
    for (char **definition = environ; *definition; definition++) {
        const char *sign = strchr(*definition, '=');
        if (strncmp(*definition, PREFIX, strlen(PREFIX)) != 0 || !sign)
            continue;
        char *name = memory_format("%.*s", (int)(sign - *definition), *definition);
        if ((!row || has_name(row, name)) && afl_variables_find(name) == row)
            path_list_add_once(names, name);
        free(name);
    }
}

void afl_variables_list_present(const AflVariable *row, PathList *names) {
    list_names(row, names);
}

void afl_variables_list_unknown(PathList *names) {
    list_names(NULL, names);
}

/* A file of variables may leave spaces or a CR around a value. */
static bool means_unset(const char *value) {
    value += strspn(value, SPACES);
    value += *value == '0';
    return !value[strspn(value, SPACES)];
}

/* The caller frees it. */
static char *first_set(const AflVariable *row) {
    PathList names = {0};
    char *found = NULL;
    list_names(row, &names);
    for (size_t i = 0; i < names.count && !found; i++) {
        const char *value = getenv(names.items[i]);
        if (value && !means_unset(value))
            found = memory_format("%s", names.items[i]);
    }
    path_list_free(&names);
    return found;
}

const char *afl_variables_row_value(const AflVariable *row) {
    char *name = first_set(row);
    const char *value = name ? getenv(name) : NULL;
    free(name);
    return value;
}

const char *afl_variables_value(const char *name) {
    const AflVariable *row = afl_variables_find(name);
    if (!row)
        abort();
    return afl_variables_row_value(row);
}

bool afl_variables_check(AflScope scope, Error *error) {
    for (const AflVariable *row = afl_variables; row->names; row++) {
        char *name =
            row->scope == scope && row->treatment == VARIABLE_REFUSED ? first_set(row) : NULL;
        if (name) {
            error_set(error, "%s is not supported, so unset it. %s", name, row->text);
            free(name);
            return false;
        }
    }
    return true;
}

void afl_variables_unset(const AflVariable *row) {
    PathList names = {0};
    list_names(row, &names);
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
    path_list_free(&names);
}
