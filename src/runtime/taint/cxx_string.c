/* The hooks for the functions of `std::string` that run inside the C++ library. */
#include "runtime/taint/cxx.h"
#include "runtime/taint/shadow.h"
#include "runtime/taint/text.h"

#define UNKNOWN SIZE_MAX

/* A text as it was before a call. The labels of its characters stay in the shadow of their old
 * place, even if that has been freed. */
typedef struct EarlierText {
    CxxText text;
    MirageLabel size_label;
} EarlierText;

static _Thread_local EarlierText old __attribute__((tls_model("initial-exec")));
static _Thread_local EarlierText source __attribute__((tls_model("initial-exec")));

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t object_size(MirageCxxLibrary library) {
    return library == MIRAGE_LIBCXX ? 24 : 32;
}

static EarlierText note(const void *string, MirageCxxLibrary library) {
    if (!string)
        return (EarlierText){0};
    CxxText text = mirage_cxx_text(string, library);
    if (!mirage_cxx_is_short(string, library)) {
        const void *size = mirage_cxx_field(string, mirage_cxx_string(library).size);
        return (EarlierText){text, mirage_shadow_load(size, sizeof text.size, text.size, 0)};
    }
    LabelledValue twice = {mirage_shadow_load(string, 1, 2 * text.size, 0), 2 * text.size};
    return (EarlierText){text, mirage_label_apply(mirage_step(MIRAGE_OP_LSHR, 8, 0, 0), twice,
                                                  (LabelledValue){0, 1}, text.size)};
}

/* Also takes from a long string's fields the labels of the short text that was there. */
static void label_size(const void *string, MirageCxxLibrary library, LabelledValue size) {
    if (mirage_cxx_is_short(string, library)) {
        MirageLabel twice = mirage_label_apply(mirage_step(MIRAGE_OP_SHL, 64, 0, 0), size,
                                               (LabelledValue){0, 1}, 2 * size.value);
        mirage_shadow_store(string, 1, (LabelledValue){twice, 2 * size.value});
        return;
    }
    if ((uintptr_t)mirage_cxx_text(string, library).data - (uintptr_t)string >=
        object_size(library))
        mirage_shadow_fill(string, object_size(library), 0);
    mirage_shadow_store(mirage_cxx_field(string, mirage_cxx_string(library).size),
                        sizeof size.value, size);
}

/* Either string may be NULL. */
MIRAGE_EXPORT uint64_t __mirage_taint_string_before(const void *edited, const void *copied,
                                                    MirageCxxLibrary library) {
    old = note(edited, library);
    source = note(copied, library);
    return 0;
}

/* `added` characters replace `removed` at `position`. */
typedef struct TextEdit {
    size_t position, removed, added;
} TextEdit;

/* The members that take iterators give addresses in the old text. What the call has left unsaid
 * follows from the new size. */
static TextEdit settle(TextEdit edit, size_t new_size) {
    uintptr_t start = (uintptr_t)old.text.data;
    size_t size = old.text.size;
    if (start && edit.position - start <= size) {
        edit.removed = edit.removed ? edit.removed - edit.position : 0;
        edit.position -= start;
    }
    edit.position = least(edit.position, size);
    edit.removed = least(edit.removed, size - edit.position);
    if (edit.added != UNKNOWN)
        return edit;
    if (new_size + edit.removed < size)
        return (TextEdit){least(edit.position, new_size), size - new_size, 0};
    edit.added = new_size + edit.removed - size;
    return edit;
}

/* The added characters come from `text`, or else from the copied string at `offset`, or else all
 * have the label `fill`. */
MIRAGE_EXPORT MirageLabel __mirage_taint_string_edit(const void *string, MirageCxxLibrary library,
                                                     size_t position, size_t removed, size_t added,
                                                     const char *text, size_t offset,
                                                     MirageLabel fill, MirageLabel size_label) {
    CxxText now = mirage_cxx_text(string, library);
    TextEdit edit = settle((TextEdit){position, removed, added}, now.size);
    size_t kept = edit.position + edit.removed, tail = old.text.size - kept;
    const char *gap = now.data + edit.position;
    text = text || !source.text.data ? text : source.text.data + offset;
    mirage_shadow_copy(now.data, old.text.data, edit.position);
    if (tail)
        mirage_shadow_copy(gap + edit.added, old.text.data + kept, tail);
    if (text)
        mirage_shadow_copy(gap, text, edit.added);
    else
        mirage_shadow_fill(gap, edit.added, fill);
    mirage_shadow_fill(gap + edit.added + tail, 1, 0);
    if (!mirage_label_checked(size_label, now.size))
        size_label = now.size == old.text.size ? old.size_label : source.size_label;
    label_size(string, library, (LabelledValue){size_label, now.size});
    return 0;
}

/* A short text is swapped along with the other fields. */
MIRAGE_EXPORT MirageLabel __mirage_taint_string_swap(const void *first, const void *second,
                                                     MirageCxxLibrary library) {
    static const char spare[32];
    mirage_shadow_copy(spare, first, object_size(library));
    mirage_shadow_copy(first, second, object_size(library));
    mirage_shadow_copy(second, spare, object_size(library));
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_export(size_t count, const void *string,
                                                       MirageCxxLibrary library, const char *to,
                                                       size_t position) {
    mirage_shadow_copy(to, mirage_cxx_text(string, library).data + position, count);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_range(const char *to, const char *first,
                                                      const char *end) {
    mirage_shadow_copy(to, first, (size_t)(end - first));
    return 0;
}

/* A search's result follows from the character at which it ended. If it found nothing, a change to
 * any character would do, and the first stands for them all. */
MIRAGE_EXPORT MirageLabel __mirage_taint_string_position(size_t found, const void *string,
                                                         MirageCxxLibrary library) {
    CxxText text = mirage_cxx_text(string, library);
    if (!text.size)
        return 0;
    const char *deciding = text.data + (found < text.size ? found : 0);
    return mirage_label_apply(mirage_step(MIRAGE_OP_OPAQUE, 64, 0, 0),
                              (LabelledValue){mirage_text_label(deciding), (uint8_t)*deciding},
                              MIRAGE_NO_OPERAND, found);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_integer(uint64_t value, const void *string,
                                                        MirageCxxLibrary library, unsigned base,
                                                        unsigned bits) {
    return mirage_text_parsed(value, mirage_cxx_text(string, library).data,
                              (NumberFormat){.base = base, .bits = bits});
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_real(uint64_t value, const void *string,
                                                     MirageCxxLibrary library, unsigned bits) {
    return mirage_text_parsed(value, mirage_cxx_text(string, library).data,
                              (NumberFormat){.bits = bits, .real = true});
}

/* For members that only return, or only set, the word at `offset` in their object. */
MIRAGE_EXPORT MirageLabel __mirage_taint_field(uint64_t value, const char *object, size_t offset) {
    return mirage_shadow_load(object + offset, sizeof value, value, 0);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_set_field(const char *object, size_t offset,
                                                   MirageLabel label, uint64_t value) {
    mirage_shadow_store(object + offset, sizeof value, (LabelledValue){label, value});
    return 0;
}
