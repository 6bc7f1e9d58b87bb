#include "worker/retirement.h"

#include "base/memory.h"

/* Renewal copies the entries that stay, so it waits until the others are this part of those. */
#define COVERED_ONE_IN 2U
/* Stages still read a retired entry now and then, and the kernel maps its neighbours with it. */
#define STEPS_BETWEEN_SWEEPS 256U

bool retirement_step(Retirement *retirement, Corpus *corpus) {
    InputSpace *space = retirement->space;
    CorpusBytes bytes = corpus_bytes(corpus);
    if (bytes.covered + retirement->unused_bytes >=
        MAX(retirement->least_bytes, bytes.favoured / COVERED_ONE_IN))
        input_space_end_generation(space, retirement->generation);
    unsigned generation = input_space_generation(space);
    bool is_due = generation != retirement->generation;
    if (is_due) {
        retirement->generation = generation;
        retirement->unused_bytes = 0;
        corpus_retire(corpus);
    }
    if (is_due || (generation && ++retirement->steps % STEPS_BETWEEN_SWEEPS == 0))
        input_space_forget_reads(space);
    return is_due;
}
