#include "runtime/taint/cxx_streambuf.h"

#include "runtime/taint/input.h"
#include "runtime/taint/text.h"
#include "runtime/variants/safe_read.h"

#define TYPE_SLOT (-1)
#define VIRTUAL_BASE_SLOT (-3)
#define UNDERFLOW_SLOT 9
#define UFLOW_SLOT 10

/* These are the same in both libraries. */
#define STATE_OFFSET 32U
#define STANDARD_FILE_OFFSET 64U /* in the buffer of `std::cin` */
#define HEX_FLAG 0x08U
#define OCTAL_FLAG 0x40U
#define FAILED_STATE 0x05U

typedef struct StreamLayout {
    uint8_t flags, buffer; /* offsets in `std::ios` */
    uint8_t areas, file;   /* and in `std::filebuf` */
} StreamLayout;

static const StreamLayout layouts[] = {
    [MIRAGE_LIBSTDCXX] = {24, 232, 8, 104}, [MIRAGE_LIBCXX] = {8, 40, 16, 120}};

/* A class is known by its `underflow`. */
CXX_MEMBER(libstdcxx_file_underflow, "_ZNSt13basic_filebufIcSt11char_traitsIcEE9underflowEv");
CXX_MEMBER(libcxx_file_underflow, "_ZNSt3__113basic_filebufIcNS_11char_traitsIcEEE9underflowEv");
CXX_MEMBER(libstdcxx_standard_underflow,
           "_ZN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEE9underflowEv");
CXX_MEMBER(libstdcxx_standard_uflow,
           "_ZN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEE5uflowEv");
CXX_MEMBER(libstdcxx_uflow, LIBSTDCXX_STREAMBUF "5uflowEv");
CXX_MEMBER(libcxx_uflow, LIBCXX_STREAMBUF "5uflowEv");

/* The file buffer that was last seen, which saves system calls until it is refilled. */
static struct {
    const char *next, *end;
    int64_t end_offset;
} known;

void mirage_streambuf_forget(void) {
    known.next = known.end = NULL;
}

static const void *pointer_in(const void *object, size_t offset) {
    return *(const void *const *)mirage_cxx_field(object, offset);
}

static bool has_virtual(const void *object, size_t slot, int (*function)(void)) {
    const uintptr_t *table = pointer_in(object, 0);
    return function && table[slot] == (uintptr_t)function;
}

IosState mirage_streambuf_of_stream(const void *stream, MirageCxxLibrary library) {
    const ptrdiff_t *table = pointer_in(stream, 0);
    const char *ios = (const char *)stream + table[VIRTUAL_BASE_SLOT];
    uint32_t flags = *(const uint32_t *)mirage_cxx_field(ios, layouts[library].flags);
    uint32_t state = *(const uint32_t *)mirage_cxx_field(ios, STATE_OFFSET);
    return (IosState){.buffer = {pointer_in(ios, layouts[library].buffer), library},
                      .base = flags & HEX_FLAG     ? 16
                              : flags & OCTAL_FLAG ? 8
                                                   : 10,
                      .failed = state & FAILED_STATE};
}

const StreambufAreas *mirage_streambuf_areas(Streambuf buffer) {
    return mirage_cxx_field(buffer.object, layouts[buffer.library].areas);
}

bool mirage_streambuf_is_file(Streambuf buffer) {
    return has_virtual(buffer.object, UNDERFLOW_SLOT,
                       buffer.library == MIRAGE_LIBCXX ? libcxx_file_underflow
                                                       : libstdcxx_file_underflow);
}

static const void *const *follow(const void *const *pointer, ptrdiff_t slot) {
    const void *const *next = NULL;
    if (pointer)
        mirage_safe_read((uint8_t *)&next, (const void *)(pointer + slot), sizeof next, false);
    return next;
}

/* libc++ exports nothing of that class, but its table leads to its name. The object may be anything
 * that starts with a pointer to functions. */
static bool is_libcxx_standard(const void *object) {
    static const char wanted[] = "NSt3__110__stdinbufIcEE";
    static const void *table;
    if (!libcxx_uflow || table)
        return table && table == pointer_in(object, 0);
    uint8_t name[sizeof wanted];
    const void *const *text = follow(follow(pointer_in(object, 0), TYPE_SLOT), 1);
    size_t size = text ? mirage_safe_read(name, (const void *)text, sizeof name, true) : 0,
           same = 0;
    while (same < size && name[same] == (uint8_t)wanted[same])
        same++;
    table = same == sizeof wanted ? pointer_in(object, 0) : NULL;
    return table;
}

/* Such a buffer holds nothing, and reads each character from a FILE. */
static bool is_standard(Streambuf buffer) {
    return buffer.library == MIRAGE_LIBCXX
               ? is_libcxx_standard(buffer.object)
               : has_virtual(buffer.object, UNDERFLOW_SLOT, libstdcxx_standard_underflow);
}

bool mirage_streambuf_was_refilled(int (*callee)(void), const void *object, Streambuf *buffer,
                                   size_t *taken) {
    bool in_libstdcxx = callee == libstdcxx_file_underflow || callee == libstdcxx_uflow ||
                        callee == libstdcxx_standard_underflow ||
                        callee == libstdcxx_standard_uflow;
    if (!in_libstdcxx && callee != libcxx_file_underflow && callee != libcxx_uflow &&
        !is_libcxx_standard(object))
        return false;
    *buffer = (Streambuf){object, in_libstdcxx ? MIRAGE_LIBSTDCXX : MIRAGE_LIBCXX};
    *taken = has_virtual(object, UFLOW_SLOT, callee);
    mirage_streambuf_forget();
    return true;
}

/* libstdc++ reads from the file's descriptor, and libc++ through stdio. */
static int64_t offset_of_file(Streambuf buffer) {
    FILE *file = (FILE *)pointer_in(buffer.object, layouts[buffer.library].file);
    if (!file)
        return NOT_INPUT;
    return buffer.library == MIRAGE_LIBCXX ? mirage_input_stream_position(file)
                                           : mirage_input_offset(file->_fileno);
}

static int64_t offset_of_next(Streambuf buffer, size_t consumed) {
    const StreambufAreas *areas = mirage_streambuf_areas(buffer);
    if (areas->get_end != known.end || areas->get_next == areas->get_end ||
        (uintptr_t)areas->get_next < (uintptr_t)known.next + consumed) {
        known.end = areas->get_end;
        known.end_offset = offset_of_file(buffer);
        int64_t size = areas->get_end - areas->get_start;
        mirage_input_label(areas->get_start, known.end_offset - size, (size_t)size);
    }
    known.next = areas->get_next;
    return known.end_offset - (areas->get_end - areas->get_next);
}

const char *mirage_streambuf_next(Streambuf buffer, size_t consumed) {
    if (!buffer.object || !mirage_taint_run.labelling)
        return NULL;
    if (mirage_streambuf_is_file(buffer))
        return mirage_text_at(offset_of_next(buffer, consumed));
    if (!is_standard(buffer))
        return mirage_streambuf_areas(buffer)->get_next;
    FILE *file = (FILE *)pointer_in(buffer.object, STANDARD_FILE_OFFSET);
    int64_t offset = mirage_input_stream_consumed(file, consumed);
    return offset < 0 ? NULL : mirage_text_at(offset + (int64_t)consumed);
}

size_t mirage_streambuf_taken(Streambuf buffer, const char *text, size_t at_least) {
    const char *next = mirage_streambuf_next(buffer, at_least);
    if (!text || !next || next < text)
        return 0;
    bool readable =
        mirage_text_offset(text) >= 0 || text >= mirage_streambuf_areas(buffer)->get_start;
    return readable ? (size_t)(next - text) : 0;
}
