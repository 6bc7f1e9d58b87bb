/* Prints the tables of AFL++'s variables for docs/afl.md. */
#include "afl/variables.h"

#include <stdio.h>

static const char *const headings[SCOPE_COUNT] = {
    [SCOPE_BUILD] = "With `mirage-cc` and `mirage-c++`",
    [SCOPE_TARGET] = "With every command that runs a target",
    [SCOPE_CAMPAIGN] = "With `mirage fuzz`",
    [SCOPE_CMIN] = "With `mirage cmin` and `mirage tmin`",
};

static void print_row(const AflVariable *row) {
    printf("| `");
    for (const char *letter = row->names; *letter; letter++)
        printf(*letter == ' ' ? "`, `" : "%c", *letter);
    printf("` | %s%s |\n",
           row->treatment == VARIABLE_REFUSED ? "**Refused.** "
           : row->treatment == VARIABLE_INERT ? "No effect. "
                                              : "",
           row->text);
}

int main(void) {
    for (AflScope scope = 0; scope < SCOPE_COUNT; scope++) {
        printf("%s| Variable | %s |\n|---|---|\n", scope ? "\n" : "", headings[scope]);
        for (const AflVariable *row = afl_variables; row->names; row++)
            if (row->scope == scope)
                print_row(row);
    }
    return 0;
}
