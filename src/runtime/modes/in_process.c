#include "runtime/modes/in_process.h"

#include "runtime/base/link.h"
#include "runtime/files/created_files.h"
#include "runtime/files/scratch_folder.h"
#include "runtime/modes/snapshot.h"
#include "runtime/server/batch.h"
#include "runtime/snapshot/descriptors.h"

typedef struct RepeatedCall {
    MirageHarness *harness;
    Input input;
} RepeatedCall;

static void repeat(void *context) {
    const RepeatedCall *call = context;
    mirage_harness_call(call->harness, mirage_harness_call_copy(call->input), call->input.size);
}

/* Returns again after each run that fails, with the process as good as a new fork. */
static void prepare_rescue(void) {
    mirage_descriptors_start();
    mirage_snapshot_start();
    mirage_created_files_start();
    mirage_snapshot_serve();
    mirage_scratch_folder_renew();
    mirage_created_files_looks = 1; /* the notice that was asked for may have come */
}

void mirage_in_process_serve(MirageHarness *harness) {
    if (mirage_link.lane->rescue == MIRAGE_RESCUE_ON)
        prepare_rescue();
    else
        mirage_created_files_start();
    for (;;) {
        Input input = mirage_batch_await();
        uint8_t *copy = mirage_harness_call_copy(input);
        mirage_batch_begin(input, NULL, copy);
        int answer = mirage_harness_call(harness, copy, input.size);
        mirage_batch_finish(answer == -1 ? MIRAGE_REJECTED : MIRAGE_OK, 0, 0);
        if (mirage_created_files_looks)
            mirage_created_files_clear(repeat, &(RepeatedCall){harness, input});
    }
}
