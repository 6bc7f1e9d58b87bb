#include "search/phrases/passage.h"

#include <string.h>

/* Each proposal costs time for all of its passage. */
#define MAX_PASSAGE 1024U

Passage passage_around(Bytes input, InputForm form, size_t offset) {
    InputPart part = form == INPUT_PLAIN      ? (InputPart){.size = input.size}
                     : form == INPUT_MESSAGES ? parts_around(input, offset)
                                              : parts_first(input);
    Extent extent = {part.offset, part_end(part)};
    if (part.size <= MAX_PASSAGE)
        return (Passage){input, extent};
    size_t start = MIN(MAX(offset, extent.start + MAX_PASSAGE / 2) - MAX_PASSAGE / 2,
                       extent.end - MAX_PASSAGE);
    size_t end = start + MAX_PASSAGE;
    const size_t reach = MAX_PASSAGE / 4;
    const uint8_t *first = start > extent.start ? memchr(input.data + start, '\n', reach) : NULL;
    const uint8_t *last = end < extent.end ? memrchr(input.data + end - reach, '\n', reach) : NULL;
    return (Passage){input,
                     {first ? (size_t)(first - input.data) + 1 : start,
                      last ? (size_t)(last - input.data) + 1 : end}};
}

bool passage_queue(Passage passage, Runner *runner, Bytes text) {
    const Bytes pieces[] = {
        extent_bytes(passage.input, (Extent){0, passage.extent.start}), text,
        extent_bytes(passage.input, (Extent){passage.extent.end, passage.input.size})};
    size_t size = pieces[0].size + text.size + pieces[2].size;
    uint8_t *room = size <= runner_max_input(runner) ? runner_reserve(runner, size) : NULL;
    if (!room)
        return false;
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        if (pieces[i].size)
            room = mempcpy(room, pieces[i].data, pieces[i].size);
    runner_commit(runner, size);
    return true;
}

const Run *passage_run(Passage passage, Runner *runner, Bytes text) {
    if (!passage_queue(passage, runner, text))
        return NULL;
    BatchResult batch = runner_run(runner, REPORT_TRACES);
    return batch.count && batch.runs[0].status == RUN_OK ? &batch.runs[0] : NULL;
}

Grade passage_grade(const Runner *runner, const Grader *grader, const Run *run) {
    if (run && run->status == RUN_REJECTED)
        return GRADE_REJECTED;
    Trace trace = run && run->status == RUN_OK ? runner_trace(runner, run) : (Trace){0};
    return trace.size ? grader_grade(grader, trace) : GRADE_FAILED;
}
