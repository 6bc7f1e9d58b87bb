/* The hooks for the members of `std::string` that move characters inside libstdc++. */
#include "runtime/taint/cxx.h"
#include "runtime/taint/shadow.h"

/* The size of the string whose member is running. The labels of its old characters stay in the
 * shadow of their old place, even if that has been freed. */
static _Thread_local size_t old_size __attribute__((tls_model("initial-exec")));

MIRAGE_EXPORT const char *__mirage_taint_string_before(const CxxString *string) {
    old_size = string->size;
    return string->data;
}

/* Moves the labels around a gap of `added` characters, which replace `removed` at `position`. */
static const char *open_gap(const CxxString *string, const char *old, size_t position,
                            size_t removed, size_t added) {
    position = position < old_size ? position : old_size;
    removed = removed < old_size - position ? removed : old_size - position;
    mirage_shadow_copy(string->data, old, position);
    mirage_shadow_copy(string->data + position + added, old + position + removed,
                       old_size - position - removed);
    mirage_shadow_fill(string->data + old_size - removed + added, 1, 0);
    return string->data + position;
}

/* `added` is SIZE_MAX for text that was appended and whose length the call did not name. */
MIRAGE_EXPORT MirageLabel __mirage_taint_string_replace(const CxxString *string, const char *old,
                                                        size_t position, size_t removed,
                                                        const char *text, size_t added,
                                                        MirageLabel added_label) {
    if (added == SIZE_MAX)
        added = string->size - old_size;
    const char *gap = open_gap(string, old, position, removed, added);
    if (text)
        mirage_shadow_copy(gap, text, added);
    mirage_shadow_store(&string->size, sizeof string->size,
                        (LabelledValue){added_label, string->size});
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_fill(const CxxString *string, const char *old,
                                                     size_t position, size_t removed, size_t added,
                                                     MirageLabel label) {
    mirage_shadow_fill(open_gap(string, old, position, removed, added), added, label);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_append(const CxxString *string, const char *old,
                                                       const CxxString *other) {
    return __mirage_taint_string_replace(string, old, SIZE_MAX, 0, other->data, SIZE_MAX, 0);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_resize(const CxxString *string, const char *old,
                                                       MirageLabel size_label) {
    size_t added = string->size > old_size ? string->size - old_size : 0;
    mirage_shadow_store(&string->size, sizeof string->size,
                        (LabelledValue){size_label, string->size});
    return __mirage_taint_string_fill(string, old, string->size, SIZE_MAX, added, 0);
}

/* `string` now holds characters of `text`, from `position` on. */
MIRAGE_EXPORT MirageLabel __mirage_taint_string_set(const CxxString *string, const char *text,
                                                    size_t position) {
    mirage_shadow_copy(string->data, text + position, string->size);
    mirage_shadow_fill(string->data + string->size, 1, 0);
    return 0;
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_copy(const CxxString *string,
                                                     const CxxString *other, size_t position) {
    mirage_shadow_copy(&string->size, &other->size, sizeof string->size);
    return __mirage_taint_string_set(string, other->data, position);
}

MIRAGE_EXPORT MirageLabel __mirage_taint_string_range(const char *to, const char *first,
                                                      const char *end) {
    mirage_shadow_copy(to, first, (size_t)(end - first));
    return 0;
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
