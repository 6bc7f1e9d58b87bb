/* Taints an entry, remembers what matters in it, and solves its compares. */
#ifndef MIRAGE_SEARCH_STUDY_H
#define MIRAGE_SEARCH_STUDY_H

#include "schedule/picker.h"
#include "search/compare_flipper.h"
#include "search/notes.h"

typedef struct Study Study;

/* The pointers must outlive the study. */
typedef struct StudyOptions {
    Picker *picker;
    Notes *notes;
    CompareFlipper *flipper;
    ChecksumRepair *checksums;
    bool detects_checksums;
    Dictionary *learnt; /* takes what inputs are compared with; NULL turns all work on tokens off */
    Rng *rng;
} StudyOptions;

Study *study_new(Runner *runner, const StudyOptions *options);
void study_free(Study *study);

/* Finds out for itself whether the entry is checksummed. */
void study_entry(Study *study, Entry *entry, FlipScope scope);

/* Only solves the compares of an input that is no entry. */
void study_input(Study *study, Bytes input, FlipScope scope);

#endif
