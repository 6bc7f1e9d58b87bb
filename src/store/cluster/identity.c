#include "store/cluster/identity.h"

#include "base/rng.h"
#include "base/text.h"
#include "store/layout.h"

#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOST_FILE PRIVATE_FOLDER "/host.json"

bool identity_has_joined(const Store *store, const char *url) {
    json_t *json = layout_read_json(store, HOST_FILE);
    const char *last = json_string_value(json_object_get(json, "cluster"));
    bool joined = last && strcmp(last, url) == 0;
    json_decref(json);
    return joined;
}

static void give_name(const Store *store, Identity *identity) {
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, HOST_NAME_MAX);
    char *root = layout_path(store, "");
    root[strlen(root) - 1] = '\0';
    char *name = memory_format("%.*s:%s", (int)strcspn(machine, "."), machine, path_name(root));
    text_copy_line(identity->name, sizeof identity->name, name);
    free(name);
    free(root);
}

bool identity_join(Store *store, const char *url, Identity *identity, Error *error) {
    json_t *json = layout_read_json(store, HOST_FILE);
    uint32_t drawn = (uint32_t)json_integer_value(json_object_get(json, "number"));
    json_decref(json);
    if (!drawn && getrandom(&drawn, sizeof drawn, 0) < 0)
        return error_system(error, "cannot draw a number for this host");
    char *path = layout_path(store, PRIVATE_FOLDER);
    struct stat folder;
    bool ok = stat(path, &folder) == 0 || error_system(error, "cannot read %s", path);
    free(path);
    if (!ok)
        return false;
    identity->id = rng_mix(rng_mix(drawn) ^ folder.st_ino);
    give_name(store, identity);
    json = json_pack("{sIss}", "number", (json_int_t)drawn, "cluster", url);
    return layout_write_json(store, HOST_FILE, json, FILE_SYNCED, error);
}
