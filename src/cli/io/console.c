#include "cli/io/console.h"

#include "base/memory.h"
#include "base/text.h"
#include "cluster/address.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* What a terminal that is ready takes without a wait. A pipe takes PIPE_BUF. */
#define TERMINAL_ROOM 256U

void console_flush(Buffer *text) {
    if (text->size == 0)
        return;
    fwrite(text->data, 1, text->size, stdout);
    fflush(stdout);
    buffer_free(text);
}

StreamState console_state(int descriptor) {
    struct pollfd stream = {.fd = descriptor, .events = POLLOUT};
    if (poll(&stream, 1, 0) <= 0)
        return STREAM_FULL;
    return stream.revents & (POLLERR | POLLHUP | POLLNVAL) ? STREAM_CLOSED : STREAM_READY;
}

bool console_offer(int descriptor, Buffer *text) {
    while (text->size && console_state(descriptor) != STREAM_FULL) {
        size_t room = isatty(descriptor) ? TERMINAL_ROOM : PIPE_BUF;
        ssize_t size = write(descriptor, text->data, MIN(text->size, room));
        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        buffer_replace(text, 0, size < 0 ? text->size : (size_t)size, (Bytes){0});
    }
    return text->size == 0;
}

void console_complain(const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    address_redact(message);
    Buffer text = {0};
    text_add_printable(&text, text_bytes(message));
    fprintf(stderr, "mirage: %.*s\n", (int)text.size, (const char *)text.data);
    buffer_free(&text);
}
