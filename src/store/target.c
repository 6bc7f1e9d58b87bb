#include "store/target.h"

#include "store/layout.h"

void target_add_word(Target *target, const char *word) {
    LIST_ADD(&target->command, memory_format("%s", word));
    LIST_RESERVE(&target->command, target->command.count + 1);
}

void target_free(Target *target) {
    path_list_free(&target->command);
    path_list_free(&target->dictionaries);
    free(target->folder);
    *target = (Target){0};
}

/* A path or an argument need not be UTF-8, as JSON must. Such a one becomes an array of bytes. */
static json_t *encode_word(const char *word) {
    json_t *json = json_string(word);
    if (json)
        return json;
    json = json_array();
    for (; *word; word++)
        json_array_append_new(json, json_integer((uint8_t)*word));
    return json;
}

static char *decode_word(const json_t *json) {
    if (json_is_string(json))
        return memory_format("%s", json_string_value(json));
    if (!json_is_array(json))
        return NULL;
    char *word = memory_new(json_array_size(json) + 1, 1);
    for (size_t i = 0; i < json_array_size(json); i++)
        word[i] = (char)json_integer_value(json_array_get(json, i));
    return word;
}

static json_t *encode_words(const PathList *words) {
    json_t *json = json_array();
    for (size_t i = 0; i < words->count; i++)
        json_array_append_new(json, encode_word(words->items[i]));
    return json;
}

static bool decode_words(const json_t *json, PathList *words) {
    LIST_RESERVE(words, json_array_size(json) + 1);
    for (size_t i = 0; i < json_array_size(json); i++) {
        char *word = decode_word(json_array_get(json, i));
        if (!word)
            return false;
        LIST_ADD(words, word);
    }
    return true;
}

static json_t *encode_setting(Setting setting) {
    return setting.given ? json_integer((json_int_t)setting.value) : json_null();
}

static Setting decode_setting(const json_t *json, json_int_t least) {
    json_int_t value = json_integer_value(json);
    if (!json_is_integer(json) || value < least || value > INT32_MAX)
        return (Setting){0};
    return (Setting){true, (uint64_t)value};
}

bool target_save(Store *store, const Target *target, Error *error) {
    json_t *json = json_pack("{si}", "format", STORE_FORMAT);
    json_object_set_new(json, "command", encode_words(&target->command));
    json_object_set_new(json, "folder", encode_word(target->folder));
    json_object_set_new(json, "dictionaries", encode_words(&target->dictionaries));
    json_object_set_new(json, "timeout_ms", encode_setting(target->timeout_ms));
    json_object_set_new(json, "memory_mb", encode_setting(target->memory_mb));
    json_object_set_new(json, "max_len", encode_setting(target->max_len));
    return layout_write_json(store, TARGET_FILE, json, FILE_SYNCED, error);
}

bool target_load(const Store *store, Target *target) {
    json_t *json = layout_read_json(store, TARGET_FILE);
    *target = (Target){
        .folder = decode_word(json_object_get(json, "folder")),
        .timeout_ms = decode_setting(json_object_get(json, "timeout_ms"), 1),
        .memory_mb = decode_setting(json_object_get(json, "memory_mb"), 0),
        .max_len = decode_setting(json_object_get(json, "max_len"), 1),
    };
    bool ok = decode_words(json_object_get(json, "command"), &target->command) &&
              decode_words(json_object_get(json, "dictionaries"), &target->dictionaries);
    json_decref(json);
    return ok && target->folder && target->command.count;
}
