#include "store/trust/provenance.h"

#include "base/clock.h"
#include "base/text.h"
#include "store/layout.h"
#include "store/trust/seal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEAL_KEY "seal"
/* The most time from the making of a small file to its last write, and from the time that
 * status.json records to its making. More would refuse fewer folders that were written on a stalled
 * machine, and make the times easier to guess. */
#define WRITING_NANOS (100 * NANOS_PER_MILLI)
#define RECORDING_NANOS (3 * NANOS_PER_SECOND)

static bool examine(const Store *store, const char *name, struct statx *facts) {
    char *path = layout_path(store, name);
    *facts = (struct statx){0};
    bool ok =
        statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, facts) == 0;
    free(path);
    return ok;
}

static uint64_t nanos_of(struct statx_timestamp time) {
    return (uint64_t)time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
}

/* 0 if the file system does not keep it. No call sets it. */
static uint64_t birth_of(const struct statx *facts) {
    return facts->stx_mask & STATX_BTIME ? nanos_of(facts->stx_btime) : 0;
}

/* The seal covers the folder too, or a published target.json could come back in a stranger's
 * folder, among other programs of the same relative names. Inodes are reused, hence the time of
 * birth. Devices are left out, since their numbers change with a reboot. */
static char *sealed_text(const Store *store, const json_t *target) {
    struct statx folder;
    examine(store, ".", &folder);
    json_t *rest = json_deep_copy(target);
    json_object_del(rest, SEAL_KEY);
    char *keys = json_dumps(rest, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(rest);
    if (!keys)
        abort(); /* as for any other refusal of memory */
    char *text = memory_format(TARGET_FILE " %u %llu %llu %s", folder.stx_uid, folder.stx_ino,
                               (unsigned long long)birth_of(&folder), keys);
    free(keys);
    return text;
}

void provenance_seal(const Store *store, json_t *target) {
    char *text = sealed_text(store, target), *seal = seal_make(text_bytes(text));
    if (seal)
        json_object_set_new(target, SEAL_KEY, json_string(seal));
    free(seal);
    free(text);
}

static bool examine_own(const Store *store, const char *name, struct statx *facts) {
    return examine(store, name, facts) && facts->stx_uid == geteuid() && birth_of(facts) &&
           !S_ISLNK(facts->stx_mode);
}

/* An edit has a later time of writing, and an archive sets an earlier one. */
static bool is_as_first_written(const Store *store, const char *name, struct statx *facts) {
    return examine_own(store, name, facts) && facts->stx_nlink == 1 &&
           nanos_of(facts->stx_mtime) - birth_of(facts) <= WRITING_NANOS;
}

static bool was_claimed_by(const Store *store, uint64_t time) {
    static const char *const parts[] = {".", LOCK_FILE, INCOMING_FOLDER, FORMER_PENDING_FOLDER};
    struct statx facts;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!examine_own(store, parts[i], &facts) || birth_of(&facts) > time)
            return false;
    return true;
}

static bool status_records(const Store *store, uint64_t birth) {
    json_t *status = layout_read_json(store, STATUS_FILE);
    uint64_t recorded =
        (uint64_t)json_integer_value(json_object_get(status, "updated")) * NANOS_PER_SECOND;
    json_decref(status);
    return birth - recorded <= RECORDING_NANOS;
}

/* A campaign fills the private folder, writes target.json, and later drafts status.json in the
 * private folder, with the time in it. A copy or a checkout has the times of its own making, and
 * does not return to a folder that it has filled. */
static bool was_written_in_place(const Store *store) {
    struct statx target, status, drafts;
    return is_as_first_written(store, TARGET_FILE, &target) &&
           is_as_first_written(store, STATUS_FILE, &status) &&
           examine_own(store, PRIVATE_FOLDER, &drafts) &&
           was_claimed_by(store, birth_of(&target)) && birth_of(&target) < birth_of(&status) &&
           nanos_of(target.stx_ctime) <= birth_of(&status) &&
           birth_of(&status) <= nanos_of(drafts.stx_mtime) &&
           status_records(store, birth_of(&status));
}

bool provenance_is_own(const Store *store, const json_t *target) {
    const json_t *seal = json_object_get(target, SEAL_KEY);
    if (!seal)
        return was_written_in_place(store);
    char *text = sealed_text(store, target);
    bool own = seal_matches(text_bytes(text), json_string_value(seal));
    free(text);
    return own;
}
