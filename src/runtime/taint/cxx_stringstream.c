/* The hooks for putting text into a string stream and for taking it out. Any other stream that is
 * written to no longer holds the text, and is left alone. */
#include "runtime/taint/cxx_streambuf.h"
#include "runtime/taint/shadow.h"
#include "runtime/taint/text.h"

CXX_MEMBER(libstdcxx_xsputn, LIBSTDCXX_STREAMBUF "6xsputnEPKcl");
CXX_MEMBER(libcxx_xsputn, LIBCXX_STREAMBUF "6xsputnEPKcl");

/* Of the buffer that a call is writing to, which may move as it grows. */
static _Thread_local StreambufAreas earlier __attribute__((tls_model("initial-exec")));

/* A short text lies where its string puts other fields as it grows. The library may do that with
 * the program's instrumented copy of a template, so the labels are put aside here. */
static const char spare[32];

static uint64_t note_areas(Streambuf buffer) {
    earlier = buffer.object ? *mirage_streambuf_areas(buffer) : (StreambufAreas){0};
    size_t room = (size_t)(earlier.put_end - earlier.put_start);
    if (room <= sizeof spare)
        mirage_shadow_copy(spare, earlier.put_start, room);
    return 0;
}

/* Moves the labels of the older text along. Returns what has been written since `note_areas`. */
static CxxText written(Streambuf buffer) {
    if (!buffer.object || mirage_streambuf_is_file(buffer))
        return (CxxText){0};
    const StreambufAreas *now = mirage_streambuf_areas(buffer);
    ptrdiff_t before = earlier.put_next - earlier.put_start, after = now->put_next - now->put_start;
    ptrdiff_t room = earlier.put_end - earlier.put_start;
    if (after <= before || before < 0 || room < 0)
        return (CxxText){0};
    mirage_shadow_copy(now->put_start, (size_t)room <= sizeof spare ? spare : earlier.put_start,
                       (size_t)room);
    return (CxxText){now->put_start + before, (size_t)(after - before)};
}

/* Padding shifts the labels against the text, and their check then drops them. */
static void label_written(Streambuf buffer, const char *text) {
    CxxText added = written(buffer);
    mirage_text_copy(added.data, text, added.size);
}

static Streambuf buffer_of(const void *stream, MirageCxxLibrary library) {
    return mirage_streambuf_of_stream(stream, library).buffer;
}

MIRAGE_EXPORT uint64_t __mirage_taint_streambuf_before(const void *buffer,
                                                       MirageCxxLibrary library) {
    return note_areas((Streambuf){buffer, library});
}

MIRAGE_EXPORT uint64_t __mirage_taint_ostream_before(const void *stream, MirageCxxLibrary library) {
    return note_areas(buffer_of(stream, library));
}

MIRAGE_EXPORT MirageLabel __mirage_taint_streambuf_write(const void *buffer,
                                                         MirageCxxLibrary library,
                                                         const char *text) {
    label_written((Streambuf){buffer, library}, text);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_ostream_write(const void *stream, MirageCxxLibrary library,
                                                       const char *text) {
    label_written(buffer_of(stream, library), text);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_ostream_string(const void *stream,
                                                        MirageCxxLibrary library,
                                                        const void *string) {
    return __mirage_taint_ostream_write(stream, library, mirage_cxx_text(string, library).data);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_ostream_put(const void *stream, MirageCxxLibrary library,
                                                     MirageLabel label) {
    CxxText added = written(buffer_of(stream, library));
    mirage_shadow_fill(added.data, added.size, label);
    return 0;
}

/* These two are for `stream << source`, which copies all that a buffer yields. */
MIRAGE_EXPORT const char *__mirage_taint_drain_before(const void *stream, const void *source,
                                                      MirageCxxLibrary library) {
    note_areas(buffer_of(stream, library));
    return mirage_streambuf_next((Streambuf){source, library}, 0);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_ostream_drain(const char *text, const void *stream,
                                                       MirageCxxLibrary library) {
    mirage_streambuf_forget();
    return __mirage_taint_ostream_write(stream, library, text);
}

/* These two are for a virtual call that may be one of `xsputn`, on an object of any class. */
static Streambuf written_by(int (*callee)(void), const void *object) {
    return (Streambuf){callee == libstdcxx_xsputn || callee == libcxx_xsputn ? object : NULL,
                       callee == libcxx_xsputn ? MIRAGE_LIBCXX : MIRAGE_LIBSTDCXX};
}

MIRAGE_EXPORT uint64_t __mirage_taint_maybe_xsputn_before(int (*callee)(void), const void *object) {
    return note_areas(written_by(callee, object));
}

MIRAGE_EXPORT MirageLabel __mirage_taint_maybe_xsputn(int (*callee)(void), const void *object,
                                                      const char *text) {
    Streambuf buffer = written_by(callee, object);
    label_written(buffer, text);
    return buffer.object ? 0 : __mirage_taint_transit.result[0];
}

static const char *contents(const char *object, size_t offset, MirageCxxLibrary library) {
    const StreambufAreas *areas = mirage_streambuf_areas((Streambuf){object + offset, library});
    return areas->put_start ? areas->put_start : areas->get_start;
}

/* These copy between a string and the `std::stringbuf` that lies at `offset` in `object`. */
MIRAGE_EXPORT MirageLabel __mirage_taint_stringbuf_set(const char *object, size_t offset,
                                                       const void *string,
                                                       MirageCxxLibrary library) {
    CxxText text = mirage_cxx_text(string, library);
    mirage_shadow_copy(contents(object, offset, library), text.data, text.size);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_stringbuf_get(const char *object, size_t offset,
                                                       const void *string,
                                                       MirageCxxLibrary library) {
    CxxText text = mirage_cxx_text(string, library);
    mirage_shadow_copy(text.data, contents(object, offset, library), text.size);
    return 0;
}
