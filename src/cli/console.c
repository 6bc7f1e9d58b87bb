#include "cli/console.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void console_flush(Buffer *text) {
    if (text->size == 0)
        return;
    fwrite(text->data, 1, text->size, stdout);
    fflush(stdout);
    buffer_free(text);
}

void console_complain(const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Buffer text = {0};
    text_add_printable(&text, text_bytes(message));
    fprintf(stderr, "mirage: %.*s\n", (int)text.size, (const char *)text.data);
    buffer_free(&text);
}
