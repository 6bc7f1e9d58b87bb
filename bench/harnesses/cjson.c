/* Parses JSON that has a length and no terminator, and prints it again. */
#include <cjson/cJSON.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cJSON *json = cJSON_ParseWithLength((const char *)data, size);
    if (json) {
        cJSON_free(cJSON_Print(json));
        cJSON_Delete(json);
    }
    return 0;
}
