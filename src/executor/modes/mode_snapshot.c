#include "executor/modes/mode_snapshot.h"

#include "base/text.h"
#include "executor/modes/snapshot_check.h"

#include <string.h>

typedef struct SnapshotMode {
    Servers *servers;
    SnapshotCheck check;
    bool differs; /* from new processes, even without fast I/O */
} SnapshotMode;

void *mode_snapshot_start(Servers *servers) {
    return memory_copy(&(SnapshotMode){.servers = servers}, sizeof(SnapshotMode));
}

/* The source variant's runtime alone knows what cannot be undone. */
static bool runtime_gave_up(const SnapshotMode *mode) {
    return mode->servers->channel->lanes[MIRAGE_SOURCE].kind == MIRAGE_FORK;
}

bool mode_snapshot_run(void *state, RunQueue *queue, MirageVariant variant, RunRequest request,
                       Error *error) {
    SnapshotMode *mode = state;
    if (variant == MIRAGE_SOURCE)
        request.sample = snapshot_check_choose(&mode->check, request.count);
    if (!run_queue_execute(queue, variant, request, error))
        return false;
    /* A sanitizer's heap that was prepared for snapshots makes each fork slower. */
    if (runtime_gave_up(mode) &&
        mode->servers->channel->lanes[MIRAGE_SOURCE].sanitizers & MIRAGE_HAS_SANITIZED_HEAP)
        servers_restart(mode->servers, MIRAGE_FORK);
    if (request.sample >= queue->count || runtime_gave_up(mode) ||
        !snapshot_check_differs(mode->servers, request.sample) ||
        !snapshot_check_is_to_blame(&mode->check, mode->servers, request.sample))
        return true;
    /* Fast I/O goes first, and the snapshot itself only if that does not help. */
    if (servers_drop_fast_io(mode->servers)) {
        mode->check = (SnapshotCheck){0};
    } else {
        servers_restart(mode->servers, MIRAGE_FORK);
        mode->differs = true;
    }
    return run_queue_execute(queue, variant, request, error);
}

char *mode_snapshot_find_failure(void *state) {
    const SnapshotMode *mode = state;
    if (mode->differs)
        return memory_format(
            "the target behaves differently in a restored process than in a new one");
    if (!runtime_gave_up(mode))
        return NULL;
    const char *reason = mode->servers->channel->lanes[MIRAGE_SOURCE].reason;
    return text_printable_line(
        (Bytes){(const uint8_t *)reason, strnlen(reason, MIRAGE_MAX_REASON)});
}
