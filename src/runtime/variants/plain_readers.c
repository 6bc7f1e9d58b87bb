#include "runtime/variants/plain_readers.h"

#include "abi/taint.h"
#include "runtime/base/link.h"
#include "runtime/base/linkage.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/system.h"
#include "runtime/libc/lookup.h"
#include "runtime/x86_64/check_entry.h"

#include <stdio.h>
#include <string.h>
#include <sys/types.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the hooks of taint/ */
MirageLabel __mirage_taint_read(ssize_t got, int file, const void *to, size_t size, int64_t offset);
MirageLabel __mirage_taint_mmap(const void *to, size_t size, int flags, int file, int64_t offset);
int64_t __mirage_taint_position(FILE *file);
MirageLabel __mirage_taint_fread(size_t got, int64_t offset, const void *to, size_t size,
                                 size_t count, FILE *file);
MirageLabel __mirage_taint_fgets(const char *line, int64_t offset, int capacity, FILE *file);
MirageLabel __mirage_taint_getline(ssize_t got, char *const *line, FILE *file);
MirageLabel __mirage_taint_fseek(FILE *file, int whence);
MirageLabel __mirage_taint_memcpy(const void *to, const void *from, size_t size);
MirageLabel __mirage_taint_realloc(const void *block, const void *old, size_t count, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

extern const char program_main[] __asm__("main") __attribute__((weak));

#define READER(type, name, ...)                                                                    \
    static type (*real_##name)(__VA_ARGS__);                                                       \
    static type hooked_##name(__VA_ARGS__)

READER(ssize_t, read, int file, void *to, size_t size) {
    ssize_t got = real_read(file, to, size);
    __mirage_taint_read(got, file, to, size, -1);
    return got;
}

READER(ssize_t, __read_chk, int file, void *to, size_t size, size_t known) {
    ssize_t got = real___read_chk(file, to, size, known);
    __mirage_taint_read(got, file, to, size, -1);
    return got;
}

READER(ssize_t, pread, int file, void *to, size_t size, off_t offset) {
    ssize_t got = real_pread(file, to, size, offset);
    __mirage_taint_read(got, file, to, size, offset);
    return got;
}

READER(void *, mmap, void *place, size_t size, int access, int flags, int file, off_t offset) {
    void *to = real_mmap(place, size, access, flags, file, offset);
    __mirage_taint_mmap(to, size, flags, file, offset);
    return to;
}

/* The calls between two of these are not seen, so the stream is looked at anew. */
static int64_t position_of(FILE *file) {
    __mirage_taint_fseek(file, SEEK_CUR);
    return __mirage_taint_position(file);
}

#define ITEM_READER(name, call, ...)                                                               \
    READER(size_t, name, __VA_ARGS__) {                                                            \
        int64_t offset = position_of(file);                                                        \
        size_t got = real_##name call;                                                             \
        __mirage_taint_fread(got, offset, to, size, count, file);                                  \
        return got;                                                                                \
    }

ITEM_READER(fread, (to, size, count, file), void *to, size_t size, size_t count, FILE *file)
ITEM_READER(fread_unlocked, (to, size, count, file), void *to, size_t size, size_t count,
            FILE *file)
ITEM_READER(__fread_chk, (to, known, size, count, file), void *to, size_t known, size_t size,
            size_t count, FILE *file)

#define LINE_READER(name, call, ...)                                                               \
    READER(char *, name, __VA_ARGS__) {                                                            \
        int64_t offset = position_of(file);                                                        \
        char *line = real_##name call;                                                             \
        __mirage_taint_fgets(line, offset, capacity, file);                                        \
        return line;                                                                               \
    }

LINE_READER(fgets, (to, capacity, file), char *to, int capacity, FILE *file)
LINE_READER(__fgets_chk, (to, known, capacity, file), char *to, size_t known, int capacity,
            FILE *file)

READER(ssize_t, getdelim, char **line, size_t *capacity, int end, FILE *file) {
    position_of(file);
    ssize_t got = real_getdelim(line, capacity, end, file);
    __mirage_taint_getline(got, line, file);
    return got;
}

READER(ssize_t, getline, char **line, size_t *capacity, FILE *file) {
    position_of(file);
    ssize_t got = real_getline(line, capacity, file);
    __mirage_taint_getline(got, line, file);
    return got;
}

/* Instrumented code moves the labels once more, which is harmless only without an overlap. */
static void *copied(void *to, const void *from, size_t size) {
    if (!ranges_overlap((Range){(uintptr_t)to, (uintptr_t)to + size},
                        (Range){(uintptr_t)from, (uintptr_t)from + size}))
        __mirage_taint_memcpy(to, from, size);
    return to;
}

READER(void *, memcpy, void *to, const void *from, size_t size) {
    return copied(real_memcpy(to, from, size), from, size);
}

READER(void *, __memcpy_chk, void *to, const void *from, size_t size, size_t known) {
    return copied(real___memcpy_chk(to, from, size, known), from, size);
}

READER(void *, memmove, void *to, const void *from, size_t size) {
    return copied(real_memmove(to, from, size), from, size);
}

READER(void *, realloc, void *old, size_t size) {
    void *block = real_realloc(old, size);
    __mirage_taint_realloc(block, old, 1, size);
    return block;
}

/* Other names of these, such as `pread64`, lead to the same code. */
/* clang-format off */
#define READERS(X)                                                                                 \
    X(read) X(__read_chk) X(pread) X(mmap) X(fread) X(fread_unlocked) X(__fread_chk) X(fgets)      \
    X(__fgets_chk) X(getdelim) X(getline)
#define COPIERS(X) X(memcpy) X(__memcpy_chk) X(memmove) X(realloc)
/* clang-format on */

static bool are_in_use;

bool mirage_plain_readers_are_in_use(void) {
    return are_in_use;
}

/* The plugin's models say what the C++ libraries do to labels, and each copy must count once. */
static bool is_in_plain_library(const Import *import) {
    return import->is_imported_by_library && !import->is_importer_instrumented &&
           !strstr(import->importer, "/libstdc++.") && !strstr(import->importer, "/libc++");
}

/* A wrapper or a sanitizer that only checks a call may be passed over, but no allocator. */
static bool leads_to(const Import *import, const char *name, const void *real) {
    return real && (import->function == real ||
                    (mirage_is_same_text(import->name, name) && real != real_realloc &&
                     (!mirage_lookup_is_interposed(name) || mirage_sanitizers_any())));
}

static void *choose_for_library(const Import *import, void *context) {
    (void)context;
    if (!is_in_plain_library(import))
        return NULL;
#define CHOOSE(name)                                                                               \
    if (leads_to(import, #name, real_##name))                                                      \
        return hooked_##name;
    READERS(CHOOSE)
    COPIERS(CHOOSE)
    return NULL;
}

void mirage_plain_readers_start(bool is_harness) {
    are_in_use = !is_harness && program_main && !mirage_check_entry_has_forms(program_main);
#define LOOK_UP(name) real_##name = mirage_lookup_in_libraries(#name);
    READERS(LOOK_UP)
    COPIERS(LOOK_UP)
#define REDIRECT(name)                                                                             \
    if (real_##name)                                                                               \
        mirage_linkage_redirect(real_##name, hooked_##name);
    if (are_in_use) {
        READERS(REDIRECT)
    }
    /* A server's messages often pass through the buffers of a library such as libevent. */
    if (are_in_use || mirage_link_has_endpoint()) {
        COPIERS(REDIRECT)
    }
    mirage_linkage_visit(choose_for_library, NULL);
}
