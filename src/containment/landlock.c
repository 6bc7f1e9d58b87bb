#include "containment/landlock.h"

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

typedef struct HandledAccess {
    uint64_t files, network, scopes;
} HandledAccess;

#define ON_FILES (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
#define ON_FOLDERS                                                                                 \
    (LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |                              \
     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |    \
     LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM | ACCESS_REFER)
/* Allowed nowhere: a device's node would be a way out for a target that runs as root. */
#define MAKING_DEVICES (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK)

static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full"};

int landlock_version(void) {
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return version < 0 ? 0 : (int)version;
}

const char *landlock_gap(int version, bool allow_network) {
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

static HandledAccess handled_by(int version, bool allow_network) {
    HandledAccess handled = {.files = ON_FILES | ON_FOLDERS | MAKING_DEVICES};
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

void landlock_allow(const LandlockRules *rules, const char *path) {
    if (rules->descriptor < 0)
        return;
    struct landlock_path_beneath_attr rule = {
        .allowed_access = rules->rights & (ON_FILES | (file_is_folder(path) ? ON_FOLDERS : 0)),
        .parent_fd = open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return;
    syscall(SYS_landlock_add_rule, rules->descriptor, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

bool landlock_begin(LandlockRules *rules, bool allow_network) {
    int version = landlock_version();
    HandledAccess handled = handled_by(version, allow_network);
    *rules = (LandlockRules){-1, handled.files};
    if (version == 0)
        return true;
    rules->descriptor = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        landlock_allow(rules, devices[i]);
    return rules->descriptor >= 0;
}

bool landlock_enter(const LandlockRules *rules) {
    return rules->descriptor < 0 ||
           (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_landlock_restrict_self, rules->descriptor, 0) == 0);
}

bool landlock_is_open_device(const char *path) {
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (strcmp(path, devices[i]) == 0)
            return true;
    return false;
}
