#include "base/sequence.h"

size_t sequence_length(const Sequence *sequence) {
    return sequence ? sequence->ends.count : 0;
}

uint64_t sequence_runs(const Sequence *sequence) {
    return sequence ? sequence->ends.count * sequence->rounds : 0;
}

Bytes sequence_input(const Sequence *sequence, uint64_t run) {
    size_t index = run % sequence->ends.count;
    size_t start = index ? sequence->ends.items[index - 1] : 0;
    size_t size = sequence->ends.items[index] - start;
    return (Bytes){size ? sequence->bytes.data + start : (const uint8_t *)"", size};
}

void sequence_add(Sequence *sequence, Bytes input) {
    buffer_append(&sequence->bytes, input);
    LIST_ADD(&sequence->ends, sequence->bytes.size);
    sequence->rounds = MAX(sequence->rounds, 1);
}

void sequence_add_range(Sequence *sequence, const Sequence *from, size_t first, size_t end) {
    for (size_t i = first; i < MIN(end, sequence_length(from)); i++)
        sequence_add(sequence, sequence_input(from, i));
}

void sequence_cut(Sequence *sequence, size_t length) {
    sequence->ends.count = length;
    sequence->bytes.size = length ? sequence->ends.items[length - 1] : 0;
    sequence->rounds = MIN(length, 1);
}

void sequence_assign(Sequence *sequence, const Sequence *from) {
    sequence_free(sequence);
    sequence_add_range(sequence, from, 0, SIZE_MAX);
    sequence->rounds = from ? from->rounds : 0;
}

void sequence_free(Sequence *sequence) {
    buffer_free(&sequence->bytes);
    free(sequence->ends.items);
    *sequence = (Sequence){0};
}
