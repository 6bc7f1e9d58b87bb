/* Compiles the input as a filter, and applies it to one document. */
#include <jq.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RESULTS 100
#define DOCUMENT "{\"name\": \"one\", \"list\": [1, 2.5, true, null, {\"name\": \"two\"}]}"

static void ignore(void *context, jv message) {
    (void)context;
    jv_free(message);
}

static void print_results(jq_state *state) {
    for (int count = 0; count < MAX_RESULTS; count++) {
        jv result = jq_next(state);
        if (!jv_is_valid(result)) {
            jv_free(result);
            return;
        }
        jv_free(jv_dump_string(result, 0));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *filter = strndup((const char *)data, size);
    jq_state *state = jq_init();
    jq_set_error_cb(state, ignore, NULL);
    /* The command always sets these, and `import` relies on them. */
    jq_set_attr(state, jv_string("JQ_LIBRARY_PATH"), jv_array());
    jq_set_attr(state, jv_string("JQ_ORIGIN"), jv_string("."));
    jq_set_attr(state, jv_string("PROGRAM_ORIGIN"), jv_string("."));
    if (jq_compile(state, filter)) {
        jq_start(state, jv_parse(DOCUMENT), 0);
        print_results(state);
    }
    jq_teardown(&state);
    free(filter);
    return 0;
}
