/* Writes the man pages and the shells' completion below FOLDER, laid out as in /usr/share. */
#include "writers.h"

#include <stdio.h>

/* Empties `text`. */
static bool save(const char *root, const char *folder, const char *name, Buffer *text,
                 Error *error) {
    char *parent = memory_format("%s/%s", root, folder);
    char *path = memory_format("%s/%s", parent, name);
    char *draft = memory_format("%s.draft", path);
    bool ok = file_make_folder(parent, error) &&
              file_write(path, draft, buffer_bytes(text), FILE_CACHED, error);
    free(draft);
    free(path);
    free(parent);
    buffer_free(text);
    return ok;
}

static bool save_pages(const char *root, const char *date, Error *error) {
    Buffer text = {0};
    roff_add_overview(date, &text);
    bool ok = save(root, "man/man1", "mirage.1", &text, error);
    for (size_t i = 0; ok && commands[i]; i++) {
        char *name = memory_format("mirage-%s.1", commands[i]->name);
        roff_add_command(commands[i], date, &text);
        ok = save(root, "man/man1", name, &text, error);
        free(name);
    }
    return ok;
}

static bool save_completions(const char *root, Error *error) {
    static const struct {
        const char *folder, *name;
        void (*add)(Buffer *text);
    } shells[] = {
        {"bash-completion/completions", "mirage", shells_add_bash},
        {"zsh/site-functions", "_mirage", shells_add_zsh},
        {"fish/vendor_completions.d", "mirage.fish", shells_add_fish},
    };
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(shells); i++) {
        Buffer text = {0};
        shells[i].add(&text);
        ok = save(root, shells[i].folder, shells[i].name, &text, error);
    }
    return ok;
}

int main(int argc, char **argv) {
    Error error = {"usage: manual FOLDER YYYY-MM-DD"};
    if (argc == 3 && save_pages(argv[1], argv[2], &error) && save_completions(argv[1], &error))
        return 0;
    fprintf(stderr, "manual: %s\n", error.message);
    return 2;
}
