/* The hooks for libstdc++'s streams. One that runs before a call notes the text that the stream
 * will yield next, and one that runs after it labels what the call made of that text. */
#include "runtime/taint/cxx.h"
#include "runtime/taint/input.h"
#include "runtime/taint/shadow.h"
#include "runtime/taint/text.h"

#define UNDERFLOW_SLOT 9
#define VIRTUAL_BASE_SLOT (-3)
#define HEX_FLAG 0x08U
#define OCTAL_FLAG 0x40U
#define FAILED_STATE 0x05U

/* `std::streambuf`, and what follows it in the two classes that read files. */
typedef struct Streambuf {
    const uintptr_t *table;
    const char *get_start, *get_next, *get_end;
    const char *put_start, *put_next, *put_end;
    const void *locale;
    FILE *synchronised_file;
    uint8_t rest_of_lock[32];
    FILE *file;
} Streambuf;

/* `std::ios`, the virtual base of all streams. */
typedef struct Ios {
    uint8_t before_flags[24];
    uint32_t flags, exceptions, state;
    uint8_t before_buffer[196];
    const Streambuf *buffer;
} Ios;

typedef struct Istream {
    const ptrdiff_t *table;
    size_t count; /* of the characters that the last unformatted read took */
} Istream;

/* A class is known by its `underflow`. The references are weak, as a C program has none of these.
 */
#define CXX_MEMBER(name, symbol) extern __attribute__((weak)) int name(void) __asm__(symbol)
#define SYNCHRONISED_CLASS "_ZN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEE"
CXX_MEMBER(file_underflow, "_ZNSt13basic_filebufIcSt11char_traitsIcEE9underflowEv");
CXX_MEMBER(general_uflow, "_ZNSt15basic_streambufIcSt11char_traitsIcEE5uflowEv");
CXX_MEMBER(synchronised_underflow, SYNCHRONISED_CLASS "9underflowEv");
CXX_MEMBER(synchronised_uflow, SYNCHRONISED_CLASS "5uflowEv");

/* The file buffer that was last seen, which saves system calls until it is refilled. */
static struct {
    const char *next, *end;
    int64_t end_offset;
} known;

void mirage_cxx_forget_streams(void) {
    known.next = known.end = NULL;
}

static bool is_class(const Streambuf *buffer, int (*underflow)(void)) {
    return underflow && buffer->table[UNDERFLOW_SLOT] == (uintptr_t)underflow;
}

static const Ios *ios_of(const Istream *stream) {
    return (const Ios *)((const char *)stream + stream->table[VIRTUAL_BASE_SLOT]);
}

/* Also labels the buffer, from which the inline members and the iterators read. */
static int64_t file_offset(const Streambuf *buffer, size_t consumed) {
    if (buffer->get_end != known.end || buffer->get_next == buffer->get_end ||
        (uintptr_t)buffer->get_next < (uintptr_t)known.next + consumed) {
        known.end = buffer->get_end;
        known.end_offset = buffer->file ? mirage_input_offset(buffer->file->_fileno) : NOT_INPUT;
        int64_t size = buffer->get_end - buffer->get_start;
        mirage_input_label(buffer->get_start, known.end_offset - size, (size_t)size);
    }
    known.next = buffer->get_next;
    return known.end_offset - (buffer->get_end - buffer->get_next);
}

/* The text that `buffer` yields next, or NULL. At least `consumed` characters were read since the
 * last call. */
static const char *next_text(const Streambuf *buffer, size_t consumed) {
    if (!buffer || !mirage_taint_run.labelling)
        return NULL;
    if (is_class(buffer, file_underflow))
        return mirage_text_at(file_offset(buffer, consumed));
    if (!is_class(buffer, synchronised_underflow))
        return buffer->get_next;
    int64_t offset = mirage_input_stream_consumed(buffer->synchronised_file, consumed);
    return offset < 0 ? NULL : mirage_text_at(offset + (int64_t)consumed);
}

/* How much of `text` was taken, or 0 if the buffer is of a class that refills in its own way. */
static size_t taken(const Streambuf *buffer, const char *text, size_t at_least) {
    const char *next = next_text(buffer, at_least);
    if (!text || !next || next < text)
        return 0;
    bool readable = mirage_text_offset(text) >= 0 || text >= buffer->get_start;
    return readable ? (size_t)(next - text) : 0;
}

MIRAGE_EXPORT const char *__mirage_taint_streambuf_next(const Streambuf *buffer) {
    return next_text(buffer, 0);
}

MIRAGE_EXPORT const char *__mirage_taint_istream_next(const Istream *stream) {
    return next_text(ios_of(stream)->buffer, 0);
}

/* The label of a character that was looked at, or with `consumed` taken. */
MIRAGE_EXPORT MirageLabel __mirage_taint_streambuf_get(int character, const Streambuf *buffer,
                                                       size_t consumed) {
    consumed = character == EOF ? 0 : consumed;
    const char *next = next_text(buffer, consumed);
    int64_t offset = mirage_text_offset(next);
    if (offset >= 0)
        return mirage_input_character(offset - (int64_t)consumed, character);
    if (!next || character == EOF)
        return 0;
    return mirage_shadow_load(next - consumed, 1, (uint8_t)character, 0);
}

/* After a virtual call that may be one of `underflow` or `uflow`, on an object of any class. */
MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_underflow(int (*callee)(void), int character,
                                                         const Streambuf *buffer) {
    bool takes = callee == general_uflow || callee == synchronised_uflow;
    if (!takes && callee != file_underflow && callee != synchronised_underflow)
        return __mirage_taint_transit.result[0];
    mirage_cxx_forget_streams();
    return __mirage_taint_streambuf_get(character, buffer, takes);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_get(int character, const Istream *stream,
                                                     size_t consumed) {
    return __mirage_taint_streambuf_get(character, ios_of(stream)->buffer, consumed);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_streambuf_read(size_t got, const char *text,
                                                        const Streambuf *buffer, const char *to,
                                                        size_t wanted) {
    mirage_text_copy(to, taken(buffer, text, got) == got ? text : NULL, got);
    return mirage_input_count(mirage_text_offset(text), got, wanted);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_read(const char *text, const Istream *stream,
                                                      const char *to, size_t wanted) {
    LabelledValue count = {0, stream->count};
    count.label =
        __mirage_taint_streambuf_read(count.value, text, ios_of(stream)->buffer, to, wanted);
    mirage_shadow_store(&stream->count, sizeof stream->count, count);
    return count.label;
}

/* The delimiter is counted, and a NUL stored in its place, which makes its label stale. */
MIRAGE_EXPORT MirageLabel __mirage_taint_istream_line(const char *text, const Istream *stream,
                                                      const char *to) {
    __mirage_taint_streambuf_read(stream->count, text, ios_of(stream)->buffer, to, 0);
    return 0;
}

/* Skips the spaces at the start of what a formatted read has taken. Returns how much is left. */
static size_t token(const Istream *stream, const char **text, size_t size) {
    size_t left = taken(ios_of(stream)->buffer, *text, size);
    for (; left > size && mirage_text_is_space(**text); left--)
        ++*text;
    return left;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_string(const char *text, const Istream *stream,
                                                        const CxxString *string, bool is_line) {
    size_t left = is_line ? taken(ios_of(stream)->buffer, text, string->size)
                          : token(stream, &text, string->size);
    if (left >= string->size)
        mirage_text_copy(string->data, text, string->size);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_char(const char *text, const Istream *stream,
                                                      const char *to) {
    if (!(ios_of(stream)->state & FAILED_STATE) && token(stream, &text, 1) == 1)
        mirage_text_copy(to, text, 1);
    return 0;
}

static void label_number(const char *text, const Istream *stream, const void *to,
                         NumberFormat format) {
    size_t left = token(stream, &text, 0);
    /* A read that met no digit has stored a zero, for which the character in its way stands. */
    if (text && (left || ios_of(stream)->state & FAILED_STATE))
        mirage_text_store_number(to, text, left ? left : 1, format);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_integer(const char *text, const Istream *stream,
                                                         const void *to, unsigned bits) {
    uint32_t flags = ios_of(stream)->flags;
    unsigned base = flags & HEX_FLAG ? 16 : flags & OCTAL_FLAG ? 8 : 10;
    label_number(text, stream, to, (NumberFormat){.base = base, .bits = bits});
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_real(const char *text, const Istream *stream,
                                                      const void *to, unsigned bits) {
    label_number(text, stream, to, (NumberFormat){.bits = bits, .real = true});
    return 0;
}

/* For all that moves a stream without yielding its characters. */
MIRAGE_EXPORT MirageLabel __mirage_taint_istream_seek(const Istream *stream) {
    mirage_cxx_forget_streams();
    next_text(ios_of(stream)->buffer, 0);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_istream_tell(size_t position, const Istream *stream) {
    int64_t offset = mirage_text_offset(next_text(ios_of(stream)->buffer, 0));
    bool at_end = position == mirage_taint_run.size && offset == (int64_t)position;
    return at_end ? mirage_input_length(0) : 0;
}

/* `stream` has been given `size` characters of `text`, which only a string stream still holds. */
MIRAGE_EXPORT MirageLabel __mirage_taint_ostream_write(const Istream *stream, const char *text,
                                                       size_t size) {
    const Streambuf *buffer = ios_of(stream)->buffer;
    if (buffer && !is_class(buffer, file_underflow) &&
        size <= (size_t)(buffer->put_next - buffer->put_start))
        mirage_text_copy(buffer->put_next - size, text, size);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_ostream_drain(const char *text, const Istream *stream,
                                                       const Streambuf *source) {
    mirage_cxx_forget_streams();
    return __mirage_taint_ostream_write(stream, text, taken(source, text, 0));
}

static const char *contents(const Streambuf *buffer) {
    return buffer->put_start ? buffer->put_start : buffer->get_start;
}

/* These copy between a string and the `std::stringbuf` that lies at `offset` in `object`. */
MIRAGE_EXPORT MirageLabel __mirage_taint_stringbuf_set(const char *object, size_t offset,
                                                       const CxxString *string) {
    mirage_shadow_copy(contents((const Streambuf *)(object + offset)), string->data, string->size);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_stringbuf_get(const char *object, size_t offset,
                                                       const CxxString *string) {
    mirage_shadow_copy(string->data, contents((const Streambuf *)(object + offset)), string->size);
    return 0;
}
