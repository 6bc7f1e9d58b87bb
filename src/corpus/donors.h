/* The phantom's corpus: for each outcome that the source lacks, the inputs that came closest to
 * it, and the donor that took it. An input is kept only while it holds such a place. */
#ifndef MIRAGE_CORPUS_DONORS_H
#define MIRAGE_CORPUS_DONORS_H

#include "abi/phantom.h"
#include "coverage/program.h"

typedef struct Donors Donors;

#define AIM_OFFSETS 16U

/* The best input so far for one outcome in one group of occurrences. */
typedef struct ClosestInput {
    uint32_t counter;
    uint8_t group;
    uint8_t score; /* MIRAGE_TAKEN makes it a donor, and 0 an empty place */
    uint8_t rises; /* times that the score has risen since it was first set */
    Bytes input;

    /* For the stages to keep. Reset when the score rises. */
    uint32_t attempts;
    bool aimed; /* `offsets` has been looked for */
    uint8_t offset_count;
    uint32_t offsets[AIM_OFFSETS];
} ClosestInput;

/* All three pointers must outlive the donors. */
Donors *donors_new(const Program *program, MiragePhantomArea *area, uint8_t *controls);
void donors_free(Donors *donors);

/* To be called whenever the program has grown. */
void donors_grow(Donors *donors);

/* Tells the phantom all that these donors need, after others have used its area. */
void donors_publish(Donors *donors);

/* Makes the phantom watch those of the sites from `first` to before `end` that need a donor, and no
 * others. To be called before each of its batches. */
void donors_watch(Donors *donors, size_t first, size_t end);

/* Takes in one note of a phantom run, which is untrusted. Returns whether it made a donor. */
bool donors_note(Donors *donors, MirageNote note, Bytes input);

/* The source has covered an outcome. */
void donors_retire(Donors *donors, uint32_t counter);

/* Gives up a donor whose transplants fail. With `replace`, another is looked for, a few times. */
void donors_dismiss(Donors *donors, ClosestInput *donor, bool replace);

/* Places keep their index. The pointers are valid until the next note. */
size_t donors_place_count(const Donors *donors);
ClosestInput *donors_place(const Donors *donors, size_t index);
/* The donor of an outcome, or NULL. */
ClosestInput *donors_find(const Donors *donors, uint32_t counter);

size_t donors_count(const Donors *donors);

typedef struct TransplantCounts {
    uint64_t tried, won; /* donors put into an entry, and the outcomes so covered */
} TransplantCounts;

void donors_count_transplant(Donors *donors, bool won);
TransplantCounts donors_transplants(const Donors *donors);

#endif
