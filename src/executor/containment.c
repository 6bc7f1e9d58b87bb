#include "executor/containment.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The versions that brought each right, and what is newer than the oldest headers that must serve.
 */
#define VERSION_REFER 2
#define VERSION_TRUNCATE 3
#define VERSION_TCP 4
#define VERSION_SIGNALS 6
#define ACCESS_REFER (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define ACCESS_BIND_AND_CONNECT 3U
#define SCOPE_SIGNALS 2U

typedef struct Handled {
    uint64_t files, network, scopes;
} Handled;

#define ON_FILES (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
#define ON_FOLDERS                                                                                 \
    (LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |                              \
     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |    \
     LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM | ACCESS_REFER)
/* Allowed nowhere: a device's node would be a way out for a target that runs as root. */
#define MAKING_DEVICES (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK)

static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full"};

int containment_version(void) {
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return version < 0 ? 0 : (int)version;
}

const char *containment_gap(int version, bool allow_network) {
    if (version == 0)
        return "this system has no Landlock (Linux 5.13), so the target can write wherever you "
               "can, and use the network";
    if (version < VERSION_TRUNCATE && !allow_network)
        return "this kernel's Landlock cannot keep the target from truncating your files (Linux "
               "6.2) or from using TCP (Linux 6.7)";
    if (version < VERSION_TRUNCATE)
        return "this kernel's Landlock cannot keep the target from truncating your files (Linux "
               "6.2)";
    if (version < VERSION_TCP && !allow_network)
        return "this kernel's Landlock cannot keep the target from using TCP (Linux 6.7)";
    return NULL;
}

static Handled handled_by(int version, bool allow_network) {
    Handled handled = {.files = ON_FILES | ON_FOLDERS | MAKING_DEVICES};
    if (version < VERSION_REFER)
        handled.files &= ~ACCESS_REFER;
    if (version < VERSION_TRUNCATE)
        handled.files &= ~ACCESS_TRUNCATE;
    if (version >= VERSION_TCP && !allow_network)
        handled.network = ACCESS_BIND_AND_CONNECT;
    if (version >= VERSION_SIGNALS)
        handled.scopes = SCOPE_SIGNALS;
    return handled;
}

static bool allow(int rules, const Handled *handled, const char *path) {
    struct landlock_path_beneath_attr rule = {
        .allowed_access = handled->files & (ON_FILES | (file_is_folder(path) ? ON_FOLDERS : 0)),
        .parent_fd = open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return false;
    bool ok = syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
    int cause = errno;
    close(rule.parent_fd);
    errno = cause;
    return ok;
}

bool containment_make(const PathList *writable, bool allow_network, int *rules, Error *error) {
    int version = containment_version();
    *rules = -1;
    if (version == 0)
        return true;
    Handled handled = handled_by(version, allow_network);
    *rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (*rules < 0)
        return error_system(error, "cannot make Landlock's rules for the target");
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        allow(*rules, &handled, devices[i]);
    for (size_t i = 0; i < writable->count; i++)
        if (!allow(*rules, &handled, writable->items[i]))
            return error_system(error, "cannot let the target write to %s", writable->items[i]);
    return true;
}

bool containment_enter(int rules) {
    return rules < 0 || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                         syscall(SYS_landlock_restrict_self, rules, 0) == 0);
}

static bool is_within(const char *path, const char *place) {
    size_t length = strlen(place);
    return strncmp(path, place, length) == 0 &&
           (!path[length] || path[length] == '/' || place[length - 1] == '/');
}

bool containment_allows(const PathList *writable, const char *path) {
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (strcmp(path, devices[i]) == 0)
            return true;
    for (size_t i = 0; i < writable->count; i++)
        if (is_within(path, writable->items[i]))
            return true;
    return false;
}
