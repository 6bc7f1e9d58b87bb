#include "cli/target/adapt.h"

#include "afl/variables.h"
#include "cli/io/console.h"
#include "search/custom_mutators.h"

#include <string.h>

static void add_from_environment(PathList *libraries) {
    const char *list = afl_variables_value("AFL_CUSTOM_MUTATOR_LIBRARY");
    while (list && *list) {
        size_t length = strcspn(list, ";:,");
        if (length)
            LIST_ADD(libraries, memory_format("%.*s", (int)length, list));
        list += length + (list[length] != '\0');
    }
}

void adapt_find_mutators(PathList *libraries) {
    if (!libraries->count)
        add_from_environment(libraries);
    for (size_t i = 0; i < libraries->count; i++) {
        char *name = libraries->items[i];
        /* A bare name that is no file here is for the loader to find. */
        if (strchr(name, '/') || file_exists(name)) {
            libraries->items[i] = path_absolute(name);
            free(name);
        }
    }
}

static void adopt_tokens(const MirageTokens *tokens, Dictionary *dictionary) {
    uint32_t count = tokens->count;
    for (size_t i = 0; i < MIN(count, MIRAGE_MAX_TOKENS); i++) {
        MirageToken token = tokens->items[i];
        dictionary_add(dictionary, (Bytes){token.bytes, MIN(token.size, sizeof token.bytes)});
    }
}

static TechniqueSet other_stages(void) {
    TechniqueSet all = 0;
    for (size_t i = 0; i < technique_count(); i++)
        all |= (TechniqueSet)!technique_at(i).no_account << i;
    return all & ~technique_set("seeds trim custom");
}

static bool adapt_to_mutators(Executor *target, WorkerOptions *options, Error *error) {
    CustomMutators *custom =
        custom_mutators_start(target, &options->executor, options->mutators, options->seed, error);
    if (!custom)
        return false;
    bool mutates = custom_mutators_can(custom, MIRAGE_MUTATES);
    custom_mutators_stop(custom);
    if (!mutates)
        options->without |= technique_set("custom");
    if (!afl_variables_value("AFL_CUSTOM_MUTATOR_ONLY"))
        return true;
    options->without |= other_stages();
    return mutates ||
           error_set(error, "AFL_CUSTOM_MUTATOR_ONLY is set, but no custom mutator makes inputs: "
                            "unset it, or name a library with --mutator");
}

bool adapt_to_target(Executor *target, WorkerOptions *options, Dictionary *dictionary,
                     Error *error) {
    if (!executor_has_variants(target)) {
        console_complain("%s was built by AFL++: phantom, taint and the solvers are off, since "
                         "they need a build with mirage-cc",
                         options->executor.argv[0]);
        options->without |= technique_set("phantom taint tokens");
        adopt_tokens(&executor_mutation(target)->own_tokens, dictionary);
    }
    bool ok = adapt_to_mutators(target, options, error);
    options->without = technique_closure(options->without);
    return ok;
}
