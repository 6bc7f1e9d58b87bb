/* The hooks for reading from C++ streams. One that runs before a call notes the text that the
 * stream will yield next, and one that runs after it labels what the call made of that text. */
#include "runtime/taint/cxx_streambuf.h"
#include "runtime/taint/input.h"
#include "runtime/taint/shadow.h"
#include "runtime/taint/text.h"

/* The start of a `std::istream`, in either library. */
typedef struct Istream {
    const void *table;
    size_t count; /* of the characters that the last unformatted read took */
} Istream;

static Streambuf buffer_of(const Istream *stream, MirageCxxLibrary library) {
    return mirage_streambuf_of_stream(stream, library).buffer;
}

MIRAGE_EXPORT const char *__mirage_taint_streambuf_next(const void *buffer,
                                                        MirageCxxLibrary library) {
    return mirage_streambuf_next((Streambuf){buffer, library}, 0);
}

MIRAGE_EXPORT const char *__mirage_taint_istream_next(const Istream *stream,
                                                      MirageCxxLibrary library) {
    return mirage_streambuf_next(buffer_of(stream, library), 0);
}

/* The label of a character that was looked at, or with `consumed` taken. */
MIRAGE_EXPORT MirageLabel __mirage_taint_streambuf_get(int character, const void *buffer,
                                                       MirageCxxLibrary library, size_t consumed) {
    consumed = character == EOF ? 0 : consumed;
    const char *next = mirage_streambuf_next((Streambuf){buffer, library}, consumed);
    int64_t offset = mirage_text_offset(next);
    if (offset >= 0)
        return mirage_input_character(offset - (int64_t)consumed, character);
    if (!next || character == EOF)
        return 0;
    return mirage_shadow_load(next - consumed, 1, (uint8_t)character, 0);
}

/* After a virtual call that may be one of `underflow` or `uflow`, on an object of any class. */
MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_underflow(int (*callee)(void), int character,
                                                         const void *object) {
    Streambuf buffer;
    size_t taken;
    if (!mirage_streambuf_was_refilled(callee, object, &buffer, &taken))
        return __mirage_taint_transit.result[0];
    return __mirage_taint_streambuf_get(character, object, buffer.library, taken);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_get(int character, const Istream *stream,
                                                     MirageCxxLibrary library, size_t consumed) {
    return __mirage_taint_streambuf_get(character, buffer_of(stream, library).object, library,
                                        consumed);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_streambuf_read(size_t got, const char *text,
                                                        const void *buffer,
                                                        MirageCxxLibrary library, const char *to,
                                                        size_t wanted) {
    size_t taken = mirage_streambuf_taken((Streambuf){buffer, library}, text, got);
    mirage_text_copy(to, taken == got ? text : NULL, got);
    return mirage_input_count(mirage_text_offset(text), got, wanted);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_read(const char *text, const Istream *stream,
                                                      MirageCxxLibrary library, const char *to,
                                                      size_t wanted) {
    LabelledValue count = {0, stream->count};
    count.label = __mirage_taint_streambuf_read(
        count.value, text, buffer_of(stream, library).object, library, to, wanted);
    mirage_shadow_store(&stream->count, sizeof stream->count, count);
    return count.label;
}

/* The delimiter is counted, and a NUL stored in its place, which makes its label stale. */
MIRAGE_EXPORT MirageLabel __mirage_taint_istream_line(const char *text, const Istream *stream,
                                                      MirageCxxLibrary library, const char *to) {
    __mirage_taint_streambuf_read(stream->count, text, buffer_of(stream, library).object, library,
                                  to, 0);
    return 0;
}

/* Skips the spaces at the start of what a formatted read has taken. Returns how much is left. */
static size_t token(Streambuf buffer, const char **text, size_t size) {
    size_t left = mirage_streambuf_taken(buffer, *text, size);
    for (; left > size && mirage_text_is_space(**text); left--)
        ++*text;
    return left;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_string(const char *text, const Istream *stream,
                                                        MirageCxxLibrary library,
                                                        const void *string, bool is_line) {
    Streambuf buffer = buffer_of(stream, library);
    CxxText read = mirage_cxx_text(string, library);
    size_t left =
        is_line ? mirage_streambuf_taken(buffer, text, read.size) : token(buffer, &text, read.size);
    if (left >= read.size)
        mirage_text_copy(read.data, text, read.size);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_word(const char *text, const Istream *stream,
                                                      MirageCxxLibrary library, const char *to) {
    size_t size = token(buffer_of(stream, library), &text, 0);
    mirage_text_copy(to, text, size);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_char(const char *text, const Istream *stream,
                                                      MirageCxxLibrary library, const char *to) {
    IosState state = mirage_streambuf_of_stream(stream, library);
    if (!state.failed && token(state.buffer, &text, 1) == 1)
        mirage_text_copy(to, text, 1);
    return 0;
}

static void label_number(const char *text, IosState state, const void *to, NumberFormat format) {
    size_t left = token(state.buffer, &text, 0);
    /* A read that met no digit has stored a zero, for which the character in its way stands. */
    if (text && (left || state.failed))
        mirage_text_store_number(to, text, left ? left : 1, format);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_integer(const char *text, const Istream *stream,
                                                         MirageCxxLibrary library, const void *to,
                                                         unsigned bits) {
    IosState state = mirage_streambuf_of_stream(stream, library);
    label_number(text, state, to, (NumberFormat){.base = state.base, .bits = bits});
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_real(const char *text, const Istream *stream,
                                                      MirageCxxLibrary library, const void *to,
                                                      unsigned bits) {
    label_number(text, mirage_streambuf_of_stream(stream, library), to,
                 (NumberFormat){.bits = bits, .real = true});
    return 0;
}

/* For what skips spaces, and so may refill the buffer from which inline code goes on to read. */
MIRAGE_EXPORT MirageLabel __mirage_taint_istream_skip(const Istream *stream,
                                                      MirageCxxLibrary library) {
    __mirage_taint_istream_next(stream, library);
    return 0;
}

/* For all that moves a stream by any distance without yielding its characters. */
MIRAGE_EXPORT MirageLabel __mirage_taint_istream_seek(const Istream *stream,
                                                      MirageCxxLibrary library) {
    mirage_streambuf_forget();
    return __mirage_taint_istream_skip(stream, library);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_tell(size_t position, const Istream *stream,
                                                      MirageCxxLibrary library) {
    int64_t offset = mirage_text_offset(__mirage_taint_istream_next(stream, library));
    bool at_end = position == mirage_taint_run.size && offset == (int64_t)position;
    return at_end ? mirage_input_length(0) : 0;
}
