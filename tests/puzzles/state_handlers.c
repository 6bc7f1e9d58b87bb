/* Handlers that are chosen from a table, and have all run before, so that no edge shows progress.
 */
#include <stdint.h>
#include <stdlib.h>

typedef void Handler(void);
static Handler *handlers[256];

static void ignore(void) {}

static void log_in(void) {
    handlers[0xe7] = abort;
}

static void greet(void) {
    handlers[0x9c] = log_in;
}

static void open_session(void) {
    handlers[0x35] = greet;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Handler *volatile const tested[] = {open_session, greet, log_in};
    for (unsigned i = 0; i < 3 * 255; i++)
        tested[i % 3]();
    for (unsigned i = 0; i < 256; i++)
        handlers[i] = i == 0xb2 ? open_session : ignore;
    for (size_t i = 0; i < size && i < 4; i++)
        handlers[data[i]]();
    return 0;
}
