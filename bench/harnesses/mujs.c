/* Runs the input as a script, which can reach no file. */
#include <mujs.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Of all allocations together, freed or not. It also ends most endless loops. */
#define MAX_BYTES (16 << 20)

static void *allocate(void *context, void *old, int size) {
    size_t *total = context;
    if (!size) {
        free(old);
        return NULL;
    }
    *total += (size_t)size;
    return *total > MAX_BYTES ? NULL : realloc(old, (size_t)size);
}

static void ignore(js_State *state, const char *message) {
    (void)state;
    (void)message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t total = 0;
    char *script = strndup((const char *)data, size);
    js_State *state = js_newstate(allocate, &total, 0);
    js_setreport(state, ignore);
    js_dostring(state, script);
    js_freestate(state);
    free(script);
    return 0;
}
