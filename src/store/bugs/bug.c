#include "store/bugs/bug.h"

#include "base/hash.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t\r\n"

const char *bug_access_name(BugAccess access) {
    return access == ACCESS_WRITE ? "write" : access == ACCESS_READ ? "read" : NULL;
}

BugAccess bug_access_named(const char *name) {
    BugAccess access = name ? ACCESS_WRITE : ACCESS_UNKNOWN;
    while (access && strcmp(name, bug_access_name(access)) != 0)
        access--;
    return access;
}

void bug_rank(BugList *bugs) {
    BugList ranked = {0};
    for (int access = ACCESS_WRITE; access >= ACCESS_UNKNOWN; access--)
        for (size_t i = 0; i < bugs->count; i++)
            if ((int)bugs->items[i].access == access)
                LIST_ADD(&ranked, bugs->items[i]);
    free(bugs->items);
    *bugs = ranked;
}

size_t bug_count_failing(const BugList *bugs) {
    size_t count = 0;
    for (size_t i = 0; i < bugs->count; i++)
        count += bug_fails(&bugs->items[i]);
    return count;
}

const char *bug_state(const Bug *bug) {
    if (bug->gone)
        return "gone";
    if (bug->ignored)
        return "ignored";
    if (bug_is_unconfirmed(bug))
        return "unconfirmed";
    return bug_is_flaky(bug) ? "flaky" : "open";
}

bool bug_is_named(const Bug *bug, const char *id) {
    return strcmp(bug->id, id) == 0 || (bug->alias[0] && strcmp(bug->alias, id) == 0);
}

bool bug_answers_to(const Bug *bug, const BugList *all, const char *name) {
    char *path = memory_format("%s", name + strspn(name, SPACE));
    for (size_t size = strlen(path); size && strchr("/" SPACE, path[size - 1]); size--)
        path[size - 1] = '\0';
    const char *word = path_name(path);
    bool answers = strcasecmp(bug->alias, word) == 0 && word[0];
    for (size_t i = 0; answers && i < all->count; i++)
        answers = strcasecmp(all->items[i].id, word) != 0;
    answers |= strcasecmp(bug->id, word) == 0 || (word[0] && strcasecmp(bug->kind, word) == 0);
    free(path);
    return answers;
}

bool bug_is_listed(const Bug *bug, const BugList *all, const PathList *names) {
    for (size_t i = 0; names && i < names->count; i++)
        if (bug_answers_to(bug, all, names->items[i]))
            return true;
    return false;
}

bool bug_fingerprints_match(const Fingerprint *a, const Fingerprint *b) {
    return strcmp(a->signature, b->signature) == 0 &&
           (a->lines == b->lines || !a->lines || !b->lines);
}

static bool is_taken(const char *id, const BugList *all) {
    for (size_t i = 0; i < all->count; i++)
        if (bug_is_named(&all->items[i], id))
            return true;
    return false;
}

void bug_derive_id(Bug *bug, const char *from, uint32_t number) {
    char *key = memory_format("%s\n%u", from, number);
    snprintf(bug->id, sizeof bug->id, "%s-%.10s", bug->kind, hash_name(text_bytes(key)).text);
    free(key);
}

void bug_choose_id(Bug *bug, const BugList *all) {
    const Bug first = *bug;
    for (uint32_t number = 2; is_taken(bug->id, all); number++)
        bug_derive_id(bug, first.id, number);
}

void bug_inherit_id(Bug *bug, const Bug *old) {
    if (strcmp(bug->fingerprint.signature, old->fingerprint.signature) == 0)
        memcpy(bug->alias, old->alias, sizeof bug->alias);
    else if (strcmp(bug->id, old->id) != 0)
        memcpy(bug->alias, bug->id, sizeof bug->alias);
    memcpy(bug->id, old->id, sizeof bug->id);
}

void bug_details_free(BugDetails *details) {
    buffer_free(&details->input);
    sequence_free(&details->earlier);
    target_free(&details->target);
    buffer_free(&details->report);
    free(details->command);
    stack_free(&details->stack);
    free(details->memory_error);
    stack_free(&details->allocated);
    stack_free(&details->freed);
    *details = (BugDetails){0};
}
