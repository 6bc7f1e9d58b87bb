/* afl-mutators +SEED FOLDER LIBRARY...: a harness that hosts AFL++'s custom mutators, and does the
 * fuzzer's tasks with them. They run in FOLDER, to which their users' relative paths refer. */
#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/base/reserve.h"
#include "runtime/base/system.h"
#include "runtime/compat/mutator_pieces.h"
#include "runtime/modes/start.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LIBRARIES 32
/* In place of afl-fuzz's state, which many libraries keep a pointer to and a few read. */
#define BLANK_STATE (1U << 22)
#define MAX_STACKED_BITS 3U

typedef struct Library {
    void *state;
    void *(*init)(void *afl, unsigned seed);
    void (*deinit)(void *state);
    size_t (*fuzz)(void *state, uint8_t *data, size_t size, uint8_t **out, uint8_t *partner,
                   size_t partner_size, size_t capacity);
    unsigned (*fuzz_count)(void *state, const uint8_t *data, size_t size);
    size_t (*havoc_mutation)(void *state, uint8_t *data, size_t size, uint8_t **out,
                             size_t capacity);
    size_t (*post_process)(void *state, uint8_t *data, size_t size, uint8_t **out);
    int32_t (*init_trim)(void *state, uint8_t *data, size_t size);
    size_t (*trim)(void *state, uint8_t **out);
    int32_t (*post_trim)(void *state, uint8_t kept);
    uint8_t (*queue_get)(void *state, const char *path);
    uint8_t (*queue_new_entry)(void *state, const char *path, const char *parent);
    void (*splice_optout)(void *state);
} Library;

const bool mirage_is_harness = true;

static Library libraries[MAX_LIBRARIES];
static size_t library_count;
static MirageMutationArea *area;
static char queue[PATH_MAX];
/* Libraries write to what they are given, and beyond its size. */
static uint8_t *work, *partner_work;

/* The task that is under way. */
static const Library *mutating, *trimming;
static uint32_t mutants_left;
static int32_t trim_steps;

static _Noreturn void refuse(const char *path, const char *reason) {
    fprintf(stderr, "%s %s\n", path, reason);
    exit(1);
}

#define FIND(library, handle, name)                                                                \
    (*(void **)&(library)->name = dlsym(handle, "afl_custom_" #name))

static void find_functions(Library *library, void *handle) {
    FIND(library, handle, init);
    FIND(library, handle, deinit);
    FIND(library, handle, fuzz);
    FIND(library, handle, fuzz_count);
    FIND(library, handle, havoc_mutation);
    FIND(library, handle, post_process);
    FIND(library, handle, init_trim);
    FIND(library, handle, trim);
    FIND(library, handle, post_trim);
    FIND(library, handle, queue_get);
    FIND(library, handle, queue_new_entry);
    FIND(library, handle, splice_optout);
}

static unsigned abilities_of(const Library *library) {
    return (library->fuzz ? MIRAGE_MUTATES : 0) |
           (library->havoc_mutation ? MIRAGE_MUTATES | MIRAGE_WANTS_HAVOC : 0) |
           (library->post_process ? MIRAGE_POST_PROCESSES : 0) |
           (library->init_trim && library->trim && library->post_trim ? MIRAGE_TRIMS : 0);
}

static void load(const char *path, unsigned seed) {
    if (library_count == MAX_LIBRARIES)
        refuse(path, "is one library too many: 32 is the limit");
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    Library *library = &libraries[library_count++];
    find_functions(library, handle);
    if (dlsym(handle, "afl_custom_fuzz_send"))
        refuse(path, "has afl_custom_fuzz_send, which Mirage does not support");
    if (!abilities_of(library))
        refuse(path, "has neither afl_custom_fuzz nor afl_custom_post_process");
    void *blank = calloc(1, BLANK_STATE);
    library->state = library->init ? library->init(blank, seed) : blank;
    if (!trimming && abilities_of(library) & MIRAGE_TRIMS)
        trimming = library;
}

static uint64_t below(uint64_t limit) {
    return mirage_mix(mirage_mix(0, area->seed++), 0) % limit;
}

/* AFL++ has no empty inputs, and libraries divide by the size. */
static size_t take_piece(size_t index, uint8_t *to) {
    Input piece = pieces_at(&area->given, index);
    to[0] = '\n';
    memcpy(to, piece.data, piece.size);
    return piece.size ? piece.size : 1;
}

/* Libraries know an entry by its file. Returns false if one of them declines the entry. */
static bool introduce_entry(void) {
    bool wanted = false, accepted = true;
    for (const Library *library = libraries; library < libraries + library_count; library++)
        wanted |= library->queue_get || library->queue_new_entry;
    if (!wanted)
        return true;
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/id:%06u", queue, area->entry);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
        size_t size = take_piece(0, work);
        if (write(file, work, size) != (ssize_t)size || close(file) != 0)
            mirage_die("cannot write an entry's file for the custom mutator");
    }
    for (const Library *library = libraries; library < libraries + library_count; library++) {
        if (file >= 0 && library->queue_new_entry)
            library->queue_new_entry(library->state, path, NULL);
        accepted &= !library->queue_get || library->queue_get(library->state, path);
    }
    return accepted;
}

static size_t fuzz(const Library *library, size_t size, uint8_t **out) {
    if (library->splice_optout)
        return library->fuzz(library->state, work, size, out, NULL, 0, area->capacity);
    size_t partner_size = take_piece(below(area->given.count), partner_work);
    return library->fuzz(library->state, work, size, out, partner_work, partner_size,
                         area->capacity);
}

static size_t stack_havoc(const Library *library, size_t size, uint8_t **out) {
    for (uint64_t steps = 1U << below(MAX_STACKED_BITS); steps && size; steps--) {
        *out = NULL;
        size = library->havoc_mutation(library->state, work, size, out, area->capacity);
        if (!*out || size > area->capacity)
            return 0;
        *out = memmove(work, *out, size);
    }
    return size;
}

static void add_mutant(uint8_t *out, size_t size) {
    if (out && size)
        pieces_add(&area->made, out, size < area->capacity ? size : area->capacity);
}

static void make_mutants(void) {
    const Library *library = mutating;
    for (; library && mutants_left && pieces_have_room(&area->made); mutants_left--) {
        uint8_t *out = NULL;
        size_t size = take_piece(0, work);
        /* A library that counts its mutants gets just so many calls. */
        if (library->fuzz && (library->fuzz_count || !library->havoc_mutation || below(2)))
            size = fuzz(library, size, &out);
        else
            size = stack_havoc(library, size, &out);
        add_mutant(out, size);
    }
    area->more = library && mutants_left;
    for (uint32_t i = 0; library && library->fuzz_count && library->havoc_mutation &&
                         i < area->wanted && pieces_have_room(&area->made);
         i++) {
        uint8_t *out = NULL;
        size_t size = stack_havoc(library, take_piece(0, work), &out);
        add_mutant(out, size);
    }
}

static void mutate(void) {
    do
        mutating = &libraries[below(library_count)];
    while (!(abilities_of(mutating) & MIRAGE_MUTATES));
    if (!introduce_entry()) {
        mutating = NULL;
        return;
    }
    mutants_left = mutating->fuzz && mutating->fuzz_count
                       ? mutating->fuzz_count(mutating->state, work, take_piece(0, work))
                       : area->wanted;
    make_mutants();
}

static void post_process(size_t index) {
    size_t size = area->given.items[index].size ? take_piece(index, work) : 0;
    for (const Library *library = libraries; size && library < libraries + library_count;
         library++) {
        if (!library->post_process)
            continue;
        uint8_t *out = work;
        size = library->post_process(library->state, work, size, &out);
        if (!out || size > MIRAGE_MAX_INPUT)
            size = 0;
        else if (out != work)
            memmove(work, out, size);
    }
    pieces_add(&area->made, size ? work : NULL, size);
}

static void trim(MirageTask task) {
    /* A buffer of its own: the library may keep it while each step is post-processed. */
    int32_t step = 0;
    if (task == MIRAGE_TASK_TRIM)
        trim_steps =
            trimming->init_trim(trimming->state, partner_work, take_piece(0, partner_work));
    else if (trim_steps > 0)
        step = trimming->post_trim(trimming->state, task == MIRAGE_TASK_TRIM_KEPT);
    if (step < 0 || step >= trim_steps)
        return;
    uint8_t *out = NULL;
    size_t size = trimming->trim(trimming->state, &out);
    pieces_add(&area->made, size <= MIRAGE_MAX_INPUT ? out : NULL, size);
}

static void finish(void) {
    for (const Library *library = libraries; library < libraries + library_count; library++)
        if (library->deinit)
            library->deinit(library->state);
    fflush(NULL);
}

static int do_task(const uint8_t *data, size_t size) {
    (void)data, (void)size;
    switch (area->task) {
    case MIRAGE_TASK_MUTATE:
        mutate();
        break;
    case MIRAGE_TASK_MUTATE_MORE:
        make_mutants();
        break;
    case MIRAGE_TASK_POST_PROCESS:
        while (area->made.count < area->given.count)
            post_process(area->made.count);
        break;
    case MIRAGE_TASK_FINISH:
        finish();
        break;
    default:
        trim(area->task);
    }
    area->task = MIRAGE_TASK_NONE;
    return 0;
}

int main(int argc, char **argv) {
    if (!mirage_link.channel || argc < 4)
        refuse(argv[0], "is for `mirage fuzz --mutator` to run");
    area = &mirage_link.channel->mutation;
    work = mirage_reserve(MIRAGE_MAX_INPUT + 1);
    partner_work = mirage_reserve(MIRAGE_MAX_INPUT + 1);
    snprintf(queue, sizeof queue, "%s/queue", mirage_link.channel->file.folder);
    mkdir(queue, 0700);
    if (chdir(argv[2]) != 0)
        refuse(argv[2], "cannot be entered");
    unsigned abilities = 0;
    for (int i = 3; i < argc; i++) {
        load(argv[i], (unsigned)strtoul(argv[1], NULL, 10));
        abilities |= abilities_of(&libraries[library_count - 1]);
    }
    area->abilities = abilities;
    mirage_start_harness(do_task);
    return 0;
}
