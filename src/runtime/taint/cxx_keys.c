/* Walks the maps and sets whose keys are text. */
#include "runtime/taint/cxx.h"
#include "runtime/variants/safe_read.h"

/* Of a larger container, only so many nodes are visited. */
#define MAX_NODES 8192U
/* A balanced tree is never as deep. */
#define MAX_PENDING 128U
/* Enough of a string or a view to find its text. */
#define KEY_WORDS 3U

static const void *pointer_at(const void *object, size_t offset) {
    const void *pointer = NULL;
    size_t size = mirage_safe_read((uint8_t *)&pointer, mirage_cxx_field(object, offset),
                                   sizeof pointer, false);
    return size == sizeof pointer ? pointer : NULL;
}

static CxxText key_at(const void *key, unsigned description) {
    MirageCxxLibrary library = description & MIRAGE_KEYS_LIBRARY;
    uint64_t copy[KEY_WORDS] = {0};
    mirage_safe_read((uint8_t *)copy, key, sizeof copy, false);
    if (description & MIRAGE_KEYS_VIEWS)
        return mirage_cxx_fields(copy, mirage_cxx_view(library));
    CxxText text = mirage_cxx_text(copy, library);
    return mirage_cxx_is_short(copy, library) ? (CxxText){mirage_cxx_field(key, 1), text.size}
                                              : text;
}

void mirage_cxx_list_keys(const void *container, unsigned description, size_t turn, CxxKeys *keys) {
    MirageCxxContainer layout = mirage_cxx_container(description);
    size_t count = (uintptr_t)pointer_at(container, layout.count);
    count = count < MAX_NODES ? count : MAX_NODES;
    size_t stride = (count + CXX_MAX_KEYS - 1) / CXX_MAX_KEYS;
    size_t links = description & MIRAGE_KEYS_ORDERED ? 2 : 1;
    const void *pending[MAX_PENDING];
    pending[0] = pointer_at(container, layout.root);
    size_t waiting = pending[0] != NULL;
    keys->count = 0;
    for (size_t visited = 0; waiting && visited < count; visited++) {
        const void *node = pending[--waiting];
        if (visited % stride == turn % stride)
            keys->items[keys->count++] = key_at(mirage_cxx_field(node, layout.key), description);
        for (size_t link = 0; link < links && waiting < MAX_PENDING; link++) {
            pending[waiting] = pointer_at(node, layout.link + link * sizeof node);
            waiting += pending[waiting] != NULL;
        }
    }
}
