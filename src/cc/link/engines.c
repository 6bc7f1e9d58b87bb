#include "cc/link/engines.h"

#include "base/file.h"

#include <ar.h>
#include <fnmatch.h>
#include <string.h>

/* libFuzzer's index has about 30 KB. One that is much longer also lists the program's own code. */
#define MAX_INDEX ((size_t)128 << 10)

/* The first pattern to match counts. */
static const struct {
    const char *pattern;
    EngineArchive kind;
} names[] = {
    {"libclang_rt.fuzzer_*.a", ENGINE_WITHOUT_MAIN},
    {"libclang_rt.fuzzer*.a", ENGINE_WITH_MAIN},
    {"libFuzzer.a", ENGINE_WITH_MAIN},
    {"libFuzzingEngine.a", ENGINE_WITH_MAIN},
    {"libAFLDriver.a", ENGINE_WITH_MAIN},
};

/* An index is a count, as many offsets, and the names. This returns the names, or nothing. */
static Bytes index_names(Bytes archive) {
    struct ar_hdr header;
    size_t start = SARMAG + sizeof header;
    if (archive.size < start + 4 || memcmp(archive.data, ARMAG "/ ", SARMAG + 2) != 0)
        return (Bytes){0};
    memcpy(&header, archive.data + SARMAG, sizeof header);
    header.ar_fmag[0] = '\0';
    size_t size = strtoul(header.ar_size, NULL, 10), count = 0;
    for (size_t i = 0; i < 4; i++)
        count = count << 8 | archive.data[start + i];
    size_t skipped = 4 + 4 * count;
    if (size > archive.size - start || skipped > size)
        return (Bytes){0};
    return (Bytes){archive.data + start + skipped, size - skipped};
}

static bool defines(Bytes index, const char *symbol) {
    for (size_t at = 0, size = 0; at < index.size; at += size + 1) {
        size = strnlen((const char *)index.data + at, index.size - at);
        if (size == strlen(symbol) && memcmp(index.data + at, symbol, size) == 0)
            return true;
    }
    return false;
}

EngineArchive engines_classify(const char *path) {
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (fnmatch(names[i].pattern, path_name(path), 0) == 0)
            return names[i].kind;
    Buffer archive = {0};
    Error ignored = {0};
    if (fnmatch("*.a", path, 0) == 0)
        file_read(path, MAX_INDEX, &archive, &ignored);
    Bytes index = index_names(buffer_bytes(&archive));
    bool is_engine = defines(index, "LLVMFuzzerRunDriver") && defines(index, "main") &&
                     !defines(index, "LLVMFuzzerTestOneInput");
    buffer_free(&archive);
    return is_engine ? ENGINE_WITH_MAIN : ENGINE_NONE;
}
