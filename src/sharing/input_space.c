#include "sharing/input_space.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SEGMENT_BYTES ((size_t)4 << 20)

typedef struct InputSegment {
    uint8_t *start;
    size_t size, used;
    bool ended, in_file;
} InputSegment;

struct InputSpace {
    char *folder;
    atomic_uint generation;

    pthread_mutex_t lock;
    LIST(InputSegment) segments;
    LIST(Bytes) shared; /* in this generation */
    Map numbers;        /* by hash: an index into those, plus 1 */
    int file;           /* or -1 */
    size_t file_size;
    size_t renewed_bytes; /* since the file's pages were last unmapped */
};

InputSpace *input_space_new(const char *folder) {
    InputSpace *space = memory_new(1, sizeof *space);
    space->folder = memory_format("%s", folder);
    space->file = -1;
    pthread_mutex_init(&space->lock, NULL);
    return space;
}

void input_space_free(InputSpace *space) {
    if (!space)
        return;
    for (size_t i = 0; i < space->segments.count; i++)
        memory_unmap(space->segments.items[i].start, space->segments.items[i].size);
    if (space->file >= 0)
        close(space->file);
    pthread_mutex_destroy(&space->lock);
    map_free(&space->numbers);
    free(space->shared.items);
    free(space->segments.items);
    free(space->folder);
    free(space);
}

static size_t whole_pages(size_t size) {
    size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

static Bytes append(InputSpace *space, Bytes input) {
    size_t count = space->segments.count;
    InputSegment *last = count ? &space->segments.items[count - 1] : NULL;
    if (!last || last->ended || last->size - last->used <= input.size) {
        size_t size = MAX(SEGMENT_BYTES, whole_pages(input.size + 1));
        LIST_ADD(&space->segments, (InputSegment){.start = memory_map(size), .size = size});
        last = &space->segments.items[count];
    }
    uint8_t *copy = last->start + last->used;
    if (input.size)
        memcpy(copy, input.data, input.size);
    last->used += input.size;
    return (Bytes){copy, input.size};
}

Bytes input_space_add(InputSpace *space, Bytes input) {
    pthread_mutex_lock(&space->lock);
    Bytes copy = append(space, input);
    pthread_mutex_unlock(&space->lock);
    return copy;
}

static Bytes share(InputSpace *space, Bytes input) {
    uint32_t *number = map_at(&space->numbers, hash_bytes(input));
    if (!*number || !bytes_equal(space->shared.items[*number - 1], input)) {
        LIST_ADD(&space->shared, append(space, input));
        *number = (uint32_t)space->shared.count;
    }
    return space->shared.items[*number - 1];
}

Bytes input_space_share(InputSpace *space, Bytes input) {
    pthread_mutex_lock(&space->lock);
    Bytes copy = share(space, input);
    pthread_mutex_unlock(&space->lock);
    return copy;
}

static bool is_in_file(const InputSpace *space, Bytes input) {
    for (size_t i = space->segments.count; i--;) {
        const InputSegment *segment = &space->segments.items[i];
        if ((uintptr_t)input.data - (uintptr_t)segment->start < segment->used)
            return segment->in_file;
    }
    return false;
}

static void unmap_read_pages(const InputSpace *space) {
    for (size_t i = 0; i < space->segments.count; i++) {
        const InputSegment *segment = &space->segments.items[i];
        if (segment->in_file)
            madvise(segment->start, whole_pages(segment->used), MADV_DONTNEED);
    }
}

Bytes input_space_renew(InputSpace *space, Bytes input) {
    pthread_mutex_lock(&space->lock);
    bool moves = is_in_file(space, input);
    Bytes renewed = moves ? share(space, input) : input;
    /* Or a renewal of many would end with the whole file in memory, beside the copies. */
    space->renewed_bytes += moves ? input.size : 0;
    if (space->renewed_bytes >= SEGMENT_BYTES) {
        space->renewed_bytes = 0;
        unmap_read_pages(space);
    }
    pthread_mutex_unlock(&space->lock);
    return renewed;
}

unsigned input_space_generation(const InputSpace *space) {
    return space->generation;
}

/* A file in memory would save none. */
static int open_on_disk(const char *folder) {
    struct statfs system;
    if (statfs(folder, &system) != 0 || system.f_type == TMPFS_MAGIC ||
        system.f_type == RAMFS_MAGIC)
        return -1;
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

/* The entries and the bugs need the disk more. */
static bool has_room(int file, size_t end, size_t size) {
    const size_t spare_factor = 16;
    struct rlimit limit;
    struct statfs system;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end <= limit.rlim_cur &&
           fstatfs(file, &system) == 0 &&
           system.f_bavail * (size_t)system.f_bsize > spare_factor * size;
}

/* Other threads may read the segment meanwhile, and see the same bytes throughout. */
static bool move_to_file(InputSpace *space, const InputSegment *segment) {
    size_t size = whole_pages(segment->used);
    off_t offset = (off_t)space->file_size;
    if (!has_room(space->file, space->file_size + size, size) ||
        pwrite(space->file, segment->start, size, offset) != (ssize_t)size)
        return false;
    void *mapped = mmap(NULL, size, PROT_READ, MAP_SHARED, space->file, offset);
    if (mapped == MAP_FAILED)
        return false;
    if (mremap(mapped, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, segment->start) == MAP_FAILED) {
        munmap(mapped, size);
        return false;
    }
    space->file_size += size;
    return true;
}

void input_space_end_generation(InputSpace *space, unsigned generation) {
    pthread_mutex_lock(&space->lock);
    if (space->generation == generation) {
        if (space->file < 0)
            space->file = open_on_disk(space->folder);
        if (space->file < 0)
            space->file = open_on_disk("/var/tmp");
        for (size_t i = 0; space->file >= 0 && i < space->segments.count; i++) {
            InputSegment *segment = &space->segments.items[i];
            segment->ended = true;
            segment->in_file = segment->in_file || (segment->used && move_to_file(space, segment));
        }
        map_free(&space->numbers);
        space->shared.count = 0;
        space->generation++;
    }
    pthread_mutex_unlock(&space->lock);
}

void input_space_forget_reads(InputSpace *space) {
    pthread_mutex_lock(&space->lock);
    unmap_read_pages(space);
    pthread_mutex_unlock(&space->lock);
}

size_t input_space_in_memory(InputSpace *space) {
    size_t size = 0;
    pthread_mutex_lock(&space->lock);
    for (size_t i = 0; i < space->segments.count; i++)
        size += space->segments.items[i].in_file ? 0 : space->segments.items[i].used;
    pthread_mutex_unlock(&space->lock);
    return size;
}
