/* A harness that keeps half a kilobyte of each run. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Note {
    struct Note *next;
    char text[500];
} Note;

Note *history; /* never trimmed */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Note *note = calloc(1, sizeof *note);
    memcpy(note->text, data, size < sizeof note->text ? size : sizeof note->text);
    note->next = history;
    history = note;
    return 0;
}
