#include "containment/links.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

/* These may stand before and after a path in an argument, as in `-Wl,a.map` or `if=a:b`. */
#define SEPARATORS "=,:;@ "

char *links_head(const char *path, size_t size) {
    char *copy = memory_format("%.*s", (int)size, path), *rest = copy, *head = NULL;
    char above[NAME_MAX] = "";
    size_t used = 0;
    for (const char *name; path[0] != '/' && !head && (name = strsep(&rest, "/"));) {
        if (strcmp(name, "..") == 0 && used + sizeof "../" <= sizeof above)
            used = (size_t)(stpcpy(above + used, "../") - above);
        else if (strcmp(name, "..") == 0)
            break;
        else if (name[0] && strcmp(name, ".") != 0)
            head = memory_format("%s%s", above, name);
    }
    free(copy);
    return head;
}

unsigned links_climbs(const char *head) {
    return (unsigned)((size_t)(path_name(head) - head) / strlen("../"));
}

static void consider(const char *path, size_t size, PathList *heads) {
    char *head = links_head(path, size);
    bool wanted = head && (links_climbs(head) || file_exists(head));
    for (size_t i = 0; wanted && i < heads->count; i++)
        wanted = strcmp(heads->items[i], head) != 0;
    if (wanted)
        LIST_ADD(heads, head);
    else
        free(head);
}

void links_find(const char *word, PathList *heads) {
    /* A value may follow any letter of a short option, as in `-Idir` and `-isystemdir`. */
    bool in_option = word[0] == '-' && word[1] != '-';
    for (const char *start = word; *start; start++) {
        bool follows_letter = in_option && start > word + 1;
        if (start == word || follows_letter || strchr(SEPARATORS, start[-1])) {
            consider(start, strlen(start), heads);
            consider(start, strcspn(start, SEPARATORS), heads);
        }
        in_option &= start == word || isalpha((unsigned char)*start);
    }
}
