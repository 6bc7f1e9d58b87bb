#include "runtime/modes/fork.h"

#include "runtime/files/input_file.h"
#include "runtime/server/batch.h"
#include "runtime/snapshot/descriptors.h"

void mirage_fork_serve(void) {
    Input input = mirage_batch_await();
    const struct stat *file = mirage_input_file_write(input);
    mirage_input_file_may_change();
    mirage_descriptors_rewind();
    mirage_batch_begin(input, file, NULL);
}
