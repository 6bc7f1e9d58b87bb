#include "report/printable_json.h"

#include "base/text.h"

json_t *printable_json_string(const char *text) {
    if (!text)
        return json_null();
    char *printable = text_printable_line(text_bytes(text));
    json_t *json = json_string(printable);
    free(printable);
    return json;
}

void printable_json_add(Buffer *text, json_t *json) {
    char *dump = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    if (!dump)
        abort(); /* as for any other refusal of memory */
    buffer_append(text, text_bytes(dump));
    text_add(text, "\n");
    free(dump);
    json_decref(json);
}

json_t *printable_json_take(Buffer *text) {
    char *string = text_take(text);
    json_t *json = printable_json_string(string[0] ? string : NULL);
    free(string);
    return json;
}
