#include "sync/input_folder.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

/* Between two looks pass at least this, and this many times what the last one took of the CPU. */
#define LOOK_NANOS (500 * NANOS_PER_MILLI)
#define LOOK_FACTOR 500U
/* afl-fuzz and cp write in place, so a file that changed more recently may be incomplete. */
#define SETTLE_SECONDS 0.25

struct InputFolder {
    char *folder;
    const char *prefix;
    EntryOrigin origin;
    Map done;         /* by the hash of the name */
    PathList waiting; /* names, from the last look */
    size_t next;
    uint64_t look_due;
};

InputFolder *input_folder_new(const char *folder, const char *prefix, EntryOrigin origin) {
    InputFolder *tray = memory_new(1, sizeof *tray);
    *tray =
        (InputFolder){.folder = memory_format("%s", folder), .prefix = prefix, .origin = origin};
    return tray;
}

void input_folder_free(InputFolder *tray) {
    path_list_free(&tray->waiting);
    map_free(&tray->done);
    free(tray->folder);
    free(tray);
}

static uint64_t cpu_nanos(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * NANOS_PER_SECOND + (uint64_t)used.tv_nsec;
}

static bool is_new(const InputFolder *tray, const char *name) {
    return name[0] != '.' && strncmp(name, tray->prefix, strlen(tray->prefix)) == 0 &&
           !map_get(&tray->done, hash_bytes(text_bytes(name)));
}

void input_folder_skip(InputFolder *tray, const char *name) {
    *map_at(&tray->done, hash_bytes(text_bytes(name))) = 1;
}

static void look(InputFolder *tray) {
    uint64_t before = cpu_nanos();
    path_list_free(&tray->waiting);
    tray->next = 0;
    DIR *stream = opendir(tray->folder);
    for (const struct dirent *item; stream && (item = readdir(stream));)
        if (is_new(tray, item->d_name))
            LIST_ADD(&tray->waiting, memory_format("%s", item->d_name));
    if (stream)
        closedir(stream);
    tray->look_due = clock_nanos() + MAX(LOOK_NANOS, (cpu_nanos() - before) * LOOK_FACTOR);
}

void input_folder_skip_present(InputFolder *tray) {
    look(tray);
    for (; tray->next < tray->waiting.count; tray->next++)
        input_folder_skip(tray, tray->waiting.items[tray->next]);
}

/* A time in the future comes from another host's clock, and says nothing. */
static bool has_settled(const struct stat *status) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age = (double)now.tv_sec - (double)status->st_mtim.tv_sec +
                 (double)(now.tv_nsec - status->st_mtim.tv_nsec) / (double)NANOS_PER_SECOND;
    return age < 0 || age >= SETTLE_SECONDS;
}

/* Returns false if the peer queue is full. A file that cannot be read yet recurs at the next look.
 */
static bool propose(InputFolder *tray, const char *path, PeerQueue *peer_queue, PathList *notices) {
    struct stat status;
    Buffer content = {0};
    bool read = stat(path, &status) == 0 && S_ISREG(status.st_mode) && has_settled(&status) &&
                file_read(path, peer_queue_max_input(peer_queue), &content, &(Error){0});
    ProposalResult result =
        read ? peer_queue_propose(peer_queue, buffer_bytes(&content), tray->origin)
             : PROPOSAL_TAKEN;
    buffer_free(&content);
    if (result == PROPOSAL_TOO_LARGE)
        LIST_ADD(notices, memory_format("%s is left out: it has over %zu bytes, the --max-len",
                                        path, peer_queue_max_input(peer_queue)));
    if (read && result != PROPOSAL_FULL)
        input_folder_skip(tray, path_name(path));
    return result != PROPOSAL_FULL;
}

void input_folder_poll(InputFolder *tray, PeerQueue *peer_queue, uint64_t deadline,
                       PathList *notices) {
    if (tray->next == tray->waiting.count && clock_nanos() >= tray->look_due)
        look(tray);
    for (bool room = true; room && tray->next < tray->waiting.count;) {
        char *path = memory_format("%s/%s", tray->folder, tray->waiting.items[tray->next]);
        room = propose(tray, path, peer_queue, notices);
        free(path);
        tray->next += room;
        room &= clock_nanos() < deadline;
    }
}
