#include "cc/arguments.h"

#include "base/file.h"
#include "base/text.h"
#include "cc/process.h"

#include <ctype.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

/* Files may name one another, and so themselves. Clang reports that. */
#define MAX_NESTING 8
#define MAX_FILE ((size_t)1 << 30)
#define CONFIG_OPTION "--config="
#define CONFIG_FOLDER "<CFGDIR>"

static bool starts_with(Bytes text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

static void decode_utf16(Buffer *text) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    Buffer decoded = {0};
    buffer_resize(&decoded, 2 * text->size);
    char *from = (char *)text->data, *to = (char *)decoded.data;
    size_t left = text->size, room = decoded.size;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    buffer_assign(text, (Bytes){decoded.data, decoded.size - room});
    buffer_free(&decoded);
}

/* As UTF-8 without a byte-order mark. */
static bool read_text(const char *path, Buffer *text) {
    struct stat status;
    Error ignored = {0};
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !file_read(path, MAX_FILE, text, &ignored))
        return false;
    Bytes bytes = buffer_bytes(text);
    if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff"))
        decode_utf16(text);
    else if (starts_with(bytes, "\xef\xbb\xbf"))
        buffer_replace(text, 0, strlen("\xef\xbb\xbf"), (Bytes){0});
    return true;
}

/* Adds the words of `text`, which are quoted as for GCC. */
static void split(Bytes text, CompilerArguments *words) {
    Buffer word = {0};
    bool begun = false;
    uint8_t quote = 0;
    for (size_t at = 0; at <= text.size; at++) {
        if (at == text.size || (!quote && isspace(text.data[at]))) {
            buffer_resize(&word, word.size + 1);
            if (begun)
                arguments_add(words, (const char *)word.data);
            word.size = 0;
            begun = false;
            continue;
        }
        uint8_t letter = text.data[at];
        begun = true;
        if (quote ? letter == quote : letter == '"' || letter == '\'') {
            quote = quote ? 0 : letter;
            continue;
        }
        at += letter == '\\' && at + 1 < text.size;
        buffer_append(&word, (Bytes){text.data + at, 1});
    }
    buffer_free(&word);
}

/* A line that starts with '#' is a comment, and one that ends with a backslash goes on. */
static void split_config(Bytes text, CompilerArguments *words) {
    Buffer line = {0};
    for (size_t at = 0; at < text.size; at++) {
        if (isspace(text.data[at]))
            continue;
        bool is_comment = text.data[at] == '#';
        for (line.size = 0; at < text.size && text.data[at] != '\n';) {
            Bytes rest = {text.data + at, text.size - at};
            bool escapes = !is_comment && rest.data[0] == '\\' && rest.size > 1;
            size_t size = escapes ? 2 + starts_with(rest, "\\\r\n") : 1;
            if (!escapes || rest.data[size - 1] != '\n')
                buffer_append(&line, (Bytes){rest.data, size});
            at += size;
        }
        if (!is_comment)
            split(buffer_bytes(&line), words);
    }
    buffer_free(&line);
}

static void expand(CompilerArguments *list, const char *argument, unsigned nesting) {
    Buffer text = {0};
    CompilerArguments words = {0};
    if (argument[0] == '@' && nesting < MAX_NESTING && read_text(argument + 1, &text))
        split(buffer_bytes(&text), &words);
    else
        arguments_add(list, argument);
    for (size_t i = 0; i < words.count; i++)
        expand(list, words.items[i], nesting + 1);
    arguments_free(&words);
    buffer_free(&text);
}

static char *with_folder(const char *word, const char *folder) {
    Buffer result = {0};
    for (const char *mark; (mark = strstr(word, CONFIG_FOLDER));) {
        text_add(&result, "%.*s%s", (int)(mark - word), word, folder);
        word = mark + strlen(CONFIG_FOLDER);
        text_add(&result, "%s", *word && *word != '/' ? "/" : "");
    }
    text_add(&result, "%s", word);
    return text_take(&result);
}

static bool read_config(CompilerArguments *list, const char *path, unsigned nesting);

/* Returns false if `word` includes no file that can be read. */
static bool include(CompilerArguments *list, const char *word, const char *folder,
                    unsigned nesting) {
    if (word[0] != '@' && !starts_with(text_bytes(word), CONFIG_OPTION))
        return false;
    const char *name = word + (word[0] == '@' ? 1 : strlen(CONFIG_OPTION));
    char *path = name[0] == '/' ? memory_format("%s", name) : memory_format("%s/%s", folder, name);
    bool found = read_config(list, path, nesting + 1);
    free(path);
    return found;
}

static bool read_config(CompilerArguments *list, const char *path, unsigned nesting) {
    Buffer text = {0};
    CompilerArguments words = {0};
    bool found = nesting < MAX_NESTING && read_text(path, &text);
    if (found)
        split_config(buffer_bytes(&text), &words);
    char *folder = path_absolute(path);
    folder[path_name(folder) - folder - 1] = '\0';
    for (size_t i = 0; i < words.count; i++) {
        char *word = with_folder(words.items[i], folder);
        if (!include(list, word, folder, nesting))
            arguments_add(list, word);
        free(word);
    }
    free(folder);
    arguments_free(&words);
    buffer_free(&text);
    return found;
}

void arguments_add(CompilerArguments *list, const char *argument) {
    LIST_ADD(list, memory_format("%s", argument));
}

void arguments_add_rereadable(CompilerArguments *list, const char *argument) {
    struct stat status;
    Buffer text = {0};
    Error ignored = {0};
    bool is_pipe =
        argument[0] == '@' && stat(argument + 1, &status) == 0 && S_ISFIFO(status.st_mode);
    char *copy = is_pipe && file_read(argument + 1, MAX_FILE, &text, &ignored)
                     ? process_memory_file(buffer_bytes(&text))
                     : NULL;
    LIST_ADD(list, copy ? memory_format("@%s", copy) : memory_format("%s", argument));
    free(copy);
    buffer_free(&text);
}

void arguments_expand(CompilerArguments *list, const char *argument) {
    expand(list, argument, 0);
}

void arguments_read_config(CompilerArguments *list, const char *path) {
    read_config(list, path, 0);
}

char *arguments_write(const CompilerArguments *list, size_t first) {
    Buffer text = {0};
    for (size_t i = first; i < list->count; i++) {
        text_add(&text, "\"");
        for (const char *letter = list->items[i]; *letter; letter++)
            text_add(&text, "%s%c", strchr("\"\\", *letter) ? "\\" : "", *letter);
        text_add(&text, "\"\n");
    }
    char *path = process_memory_file(buffer_bytes(&text));
    buffer_free(&text);
    return path;
}

void arguments_insert(CompilerArguments *list, size_t index, const char *argument) {
    LIST_ADD(list, NULL);
    for (size_t i = list->count - 1; i > index; i--)
        list->items[i] = list->items[i - 1];
    list->items[index] = memory_format("%s", argument);
}

void arguments_shorten(CompilerArguments *list, size_t count) {
    while (list->count > count)
        free(list->items[--list->count]);
}

void arguments_free(CompilerArguments *list) {
    arguments_shorten(list, 0);
    free((void *)list->items);
    *list = (CompilerArguments){0};
}
