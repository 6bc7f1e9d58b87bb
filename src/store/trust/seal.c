#include "store/trust/seal.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECRET_FILE "secret"
#define MACHINE_ID_SIZE 32U
#define PASSWD_ROOM 16384U

typedef struct SealKey {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
} SealKey;

/* HMAC-SHA-256, of RFC 2104. */
static SealKey keyed_hash(const SealKey *key, Bytes content) {
    static const uint8_t pads[] = {0x36, 0x5c};
    SealKey hash;
    for (size_t pass = 0; pass < COUNT_OF(pads); pass++) {
        uint8_t block[SHA256_BLOCK_LENGTH];
        for (size_t i = 0; i < sizeof block; i++)
            block[i] = pads[pass] ^ (i < sizeof key->bytes ? key->bytes[i] : 0);
        SHA2_CTX context;
        SHA256Init(&context);
        SHA256Update(&context, block, sizeof block);
        SHA256Update(&context, content.data, content.size);
        SHA256Final(hash.bytes, &context);
        content = (Bytes){hash.bytes, sizeof hash.bytes};
    }
    return hash;
}

static void add_home(PathList *places) {
    const char *home = getenv("HOME");
    char room[PASSWD_ROOM];
    struct passwd entry, *found = NULL;
    if (!(home && *home == '/') && getpwuid_r(geteuid(), &entry, room, sizeof room, &found) == 0)
        home = found ? found->pw_dir : NULL;
    if (home && *home == '/')
        LIST_ADD(places, memory_format("%s/.local/state/mirage", home));
}

/* The folders that may hold a secret, the best first. TMPDIR is none of them, since it changes from
 * job to job and often lies among files that were checked out. */
static PathList list_places(void) {
    PathList places = {0};
    const char *state = getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        LIST_ADD(&places, memory_format("%s/mirage", state));
    add_home(&places);
    LIST_ADD(&places, memory_format("/var/tmp/.mirage-state-%u", geteuid()));
    LIST_ADD(&places, memory_format("/tmp/.mirage-state-%u", geteuid()));
    return places;
}

static bool is_own(int descriptor, mode_t forbidden) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
           !(status.st_mode & forbidden);
}

/* Anybody can take a name in /tmp first. Returns -1 for a folder that is not this user's alone. */
static int open_place(const char *place) {
    int folder = open(place, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || is_own(folder, S_IWGRP | S_IWOTH))
        return folder;
    close(folder);
    return -1;
}

/* One that others can read is no secret. */
static bool read_secret(int folder, SealKey *secret) {
    int file = openat(folder, SECRET_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool ok = is_own(file, S_IRWXG | S_IRWXO) &&
              read(file, secret->bytes, sizeof secret->bytes) == sizeof secret->bytes;
    close(file);
    return ok;
}

/* The secret appears whole and never replaces another, so of two that make it at once, both go on
 * with the first one's. */
static void make_secret(int folder) {
    SealKey secret;
    uint64_t number;
    if (getentropy(&secret, sizeof secret) != 0 || getentropy(&number, sizeof number) != 0)
        return;
    char *draft = memory_format("draft-%llx", (unsigned long long)number);
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        /* Some file systems have no links, and others no such rename. */
        if (write(file, &secret, sizeof secret) == sizeof secret && fsync(file) == 0 &&
            linkat(folder, draft, folder, SECRET_FILE, 0) != 0)
            renameat2(folder, draft, folder, SECRET_FILE, RENAME_NOREPLACE);
        close(file);
        unlinkat(folder, draft, 0);
        fsync(folder);
    }
    free(draft);
}

/* Under sudo, HOME may be another user's, in which a folder of root's would be in their way. */
static bool lies_in_foreign_folder(const char *place) {
    char *path = memory_format("%s", place);
    struct stat status = {0};
    while (stat(path, &status) != 0 && strrchr(path, '/') != path)
        *strrchr(path, '/') = '\0';
    free(path);
    return geteuid() == 0 && status.st_uid != 0 && !(status.st_mode & S_ISVTX);
}

static void make_place(const char *place) {
    Error ignored;
    char *parent = memory_format("%.*s", (int)(path_name(place) - place), place);
    if (!lies_in_foreign_folder(place) && file_make_folder(parent, &ignored))
        mkdir(place, S_IRWXU);
    free(parent);
}

static bool find_secret(const char *place, bool may_make, SealKey *secret) {
    if (may_make && !file_exists(place))
        make_place(place);
    int folder = open_place(place);
    if (folder < 0)
        return false;
    bool found = read_secret(folder, secret);
    if (!found && may_make) {
        make_secret(folder);
        found = read_secret(folder, secret);
    }
    close(folder);
    return found;
}

/* Machines may share a home, and so a secret. Containers often have a name but no ID. */
static void name_user_and_machine(Buffer *name) {
    Error ignored;
    if (!file_read("/etc/machine-id", MACHINE_ID_SIZE, name, &ignored) ||
        name->size < MACHINE_ID_SIZE) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, HOST_NAME_MAX);
        buffer_assign(name, text_bytes(host));
    }
    text_add(name, " %u", geteuid());
}

static char *seal_by(const char *place, bool may_make, Bytes content) {
    SealKey secret;
    if (!find_secret(place, may_make, &secret))
        return NULL;
    Buffer name = {0}, hex = {0};
    name_user_and_machine(&name);
    SealKey key = keyed_hash(&secret, buffer_bytes(&name));
    buffer_free(&name);
    SealKey hash = keyed_hash(&key, content);
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        text_add(&hex, "%02x", hash.bytes[i]);
    return text_take(&hex);
}

char *seal_make(Bytes content) {
    PathList places = list_places();
    char *seal = NULL;
    for (size_t i = 0; !seal && i < places.count; i++)
        seal = seal_by(places.items[i], true, content);
    path_list_free(&places);
    return seal;
}

/* Every place counts, since the home may have been read-only when the seal was made. */
bool seal_matches(Bytes content, const char *seal) {
    if (!seal)
        return false;
    PathList places = list_places();
    bool sealed = false;
    for (size_t i = 0; !sealed && i < places.count; i++) {
        char *own = seal_by(places.items[i], false, content);
        sealed = own && strcmp(own, seal) == 0;
        free(own);
    }
    path_list_free(&places);
    return sealed;
}
