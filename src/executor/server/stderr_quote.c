#include "executor/server/stderr_quote.h"

#include "base/text.h"

#include <string.h>

/* A usage message says most at its start, and a failure at its end. */
#define QUOTED_START 200U
#define QUOTED_END 400U

/* Leaves out the middle of a long text, by whole lines where it can. */
static void add_quote(Buffer *text, Bytes words) {
    if (words.size <= QUOTED_START + QUOTED_END) {
        text_add_printable(text, words);
        return;
    }
    const uint8_t *end = words.data + words.size;
    const uint8_t *cut = memrchr(words.data, '\n', QUOTED_START);
    const uint8_t *line = memchr(end - QUOTED_END, '\n', QUOTED_END);
    const uint8_t *rest = line ? line + 1 : end - QUOTED_END;
    text_add_printable(text, (Bytes){words.data, cut ? (size_t)(cut - words.data) : QUOTED_START});
    text_add(text, "\n...\n");
    text_add_printable(text, (Bytes){rest, (size_t)(end - rest)});
}

bool stderr_quote_error(const Process *process, const char *name, const char *what, Error *error) {
    Buffer errors = {0}, text = {0};
    if (process->id)
        process_read_errors(process, &errors);
    while (errors.size && errors.data[errors.size - 1] == '\n')
        errors.size--;
    add_quote(&text, buffer_bytes(&errors));
    char *words = text_take(&text);
    error_set(error, "%s %s%s%s", name, what, errors.size ? "; it said:\n" : "", words);
    free(words);
    buffer_free(&errors);
    return false;
}
