#include "runtime/modes/fresh.h"

#include "runtime/base/link.h"
#include "runtime/base/sanitizers.h"
#include "runtime/server/batch.h"

bool mirage_fresh_goes_on(void) {
    return mirage_link.channel->batch.goes_on;
}

void mirage_fresh_serve(MirageHarness *harness) {
    for (;;) {
        Input input = mirage_batch_await();
        uint8_t *copy = mirage_harness_call_copy(input);
        mirage_batch_begin(input, NULL, copy);
        mirage_link.lane->harness_exited = false;
        mirage_link.lane->is_in_harness = true;
        mirage_harness_call(harness, copy, input.size);
        mirage_link.lane->is_in_harness = false;
        if (!mirage_fresh_goes_on()) {
            mirage_link.lane->heap_kb = mirage_sanitizers_heap_kb();
            exit(0); /* where a sanitizer looks for leaks */
        }
        mirage_batch_finish(MIRAGE_OK, 0, 0);
    }
}
