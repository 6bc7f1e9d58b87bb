#include "cluster/bug_message.h"

#include "base/text.h"
#include "cluster/record.h"
#include "store/bugs/bug_json.h"

#include <string.h>

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define ID_DIGITS 10U

char *bug_message_encode(const Bug *bug, const BugDetails *details) {
    json_t *json = bug_json_encode(bug, details);
    json_object_set_new(json, "input", json_string(hash_name(buffer_bytes(&details->input)).text));
    json_object_set_new(json, "report",
                        json_stringn((const char *)details->report.data, details->report.size));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

static const char *text_at(const json_t *json, const char *key) {
    const char *text = json_string_value(json_object_get(json, key));
    return text ? text : "";
}

/* The digits keep it apart from the names of an output folder's own files. */
static bool is_id(const char *id, size_t limit) {
    const char *digits = strrchr(id, '-');
    return digits && strlen(id) < limit && !id[strspn(id, ID_CHARACTERS)] &&
           strlen(digits + 1) == ID_DIGITS && strspn(digits + 1, "0123456789abcdef") == ID_DIGITS;
}

bool bug_message_decode(Bytes text, Bug *bug, BugDetails *details, HashName *input) {
    *bug = (Bug){0};
    *details = (BugDetails){0};
    json_t *json = json_loadb((const char *)text.data, text.size, 0, NULL);
    const char *id = text_at(json, "id");
    bool sound =
        is_id(id, sizeof bug->id) && record_read_hash(text_bytes(text_at(json, "input")), input);
    if (sound) {
        text_copy_line(bug->id, sizeof bug->id, id);
        bug->input_size = (size_t)json_integer_value(json_object_get(json, "input_size"));
        bug_json_decode(json, bug, details);
        text_add(&details->report,
                 "A host of the cluster wrote this report. Nothing in it has been checked.\n\n");
        text_add_printable(&details->report, text_bytes(text_at(json, "report")));
    }
    json_decref(json);
    return sound;
}
