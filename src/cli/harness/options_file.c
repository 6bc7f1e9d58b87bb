#include "cli/harness/options_file.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-."

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t size = strlen(text); size && isblank((unsigned char)text[size - 1]); size--)
        text[size - 1] = '\0';
    return text;
}

static char *lower(char *text) {
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

static void cut_comment(char *line) {
    char *mark = strpbrk(line, "#;");
    while (mark && mark > line && !isblank((unsigned char)mark[-1]))
        mark = strpbrk(mark + 1, "#;");
    if (mark)
        *mark = '\0';
}

static void set(OptionsFile *file, const char *section, const char *key, const char *value,
                size_t line) {
    size_t i = 0;
    while (i < file->count &&
           (strcmp(file->items[i].key, key) != 0 || strcmp(file->items[i].section, section) != 0))
        i++;
    if (i == file->count)
        LIST_ADD(file, (FileOption){.section = memory_format("%s", section),
                                    .key = memory_format("%s", key)});
    free(file->items[i].value);
    file->items[i].value = memory_format("%s", value);
    file->items[i].line = line;
}

static bool parse_line(OptionsFile *file, char *line, size_t number, const char **section,
                       Error *error) {
    size_t size = strlen(line);
    if (line[0] == '[' && line[size - 1] == ']') {
        line[size - 1] = '\0';
        *section = lower(trim(line + 1));
        return true;
    }
    char *value = line;
    const char *key = lower(trim(strsep(&value, "=:")));
    if (!value || !key[0] || key[strspn(key, KEY_LETTERS)])
        return error_set(error, "write [section] or key = value, as in max_len = 1024");
    if (!*section)
        return error_set(error, "%.64s is in no section: put a line [libfuzzer] before it", key);
    set(file, *section, key, trim(value), number);
    return true;
}

/* Lines end with LF, CRLF or CR. */
static char *take_line(char **rest) {
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + (strncmp(end, "\r\n", 2) == 0 ? 2 : 1) : NULL;
    *end = '\0';
    cut_comment(line);
    return trim(line);
}

bool options_file_parse(OptionsFile *file, const char *path, Bytes text, Error *error) {
    if (text.size > OPTIONS_FILE_MAX_BYTES)
        return error_set(error, "%s has over %u bytes: is it a file of options?", path,
                         OPTIONS_FILE_MAX_BYTES);
    if (text.size && memchr(text.data, 0, text.size))
        return error_set(error, "%s is UTF-16 or no text: save it as UTF-8", path);
    Buffer copy = {0};
    buffer_assign(&copy, text);
    char *whole = text_take(&copy), *rest = whole;
    if (strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        rest += strlen(BYTE_ORDER_MARK);
    const char *section = NULL;
    bool ok = true;
    for (size_t number = 1; ok && rest; number++) {
        char *line = take_line(&rest);
        ok = !line[0] || parse_line(file, line, number, &section, error) ||
             error_set(error, "%s:%zu: %s", path, number, error->message);
    }
    free(whole);
    return ok;
}

void options_file_free(OptionsFile *file) {
    for (size_t i = 0; i < file->count; i++) {
        free(file->items[i].section);
        free(file->items[i].key);
        free(file->items[i].value);
    }
    free(file->items);
    *file = (OptionsFile){0};
}
