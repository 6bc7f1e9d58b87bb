/* An AFL++ custom mutator for sealed.c, with a part for each -D. It logs its calls to $CALLS. */
#include "seal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct State {
    unsigned seed;
    FILE *log;
    uint8_t out[SEAL_SIZE + MAX_BODY];
    uint8_t *trimmed;
    size_t trimmed_size;
} State;

static void note(State *state, const char *call) {
    if (state->log)
        fprintf(state->log, "%s\n", call);
}

void *afl_custom_init(void *afl, unsigned seed) {
    State *state = calloc(1, sizeof *state);
    const char *log = getenv("CALLS");
    state->seed = seed + *(unsigned *)afl;
    state->log = log ? fopen(log, "a") : NULL;
    if (state->log)
        setlinebuf(state->log);
    note(state, "init");
    return state;
}

void afl_custom_deinit(State *state) {
    note(state, "deinit");
}

#if defined(FUZZ) || defined(HAVOC)
static size_t change(State *state, uint8_t *data, size_t size, uint8_t **out) {
    uint8_t body[MAX_BODY] = "";
    unseal(data, size, body);
    body[rand_r(&state->seed) % 2] = (uint8_t)('A' + rand_r(&state->seed) % 26);
    *out = state->out;
    return seal(body, 2, state->out);
}
#endif

#ifdef FUZZ
size_t afl_custom_fuzz(State *state, uint8_t *data, size_t size, uint8_t **out, uint8_t *partner,
                       size_t partner_size, size_t capacity) {
    note(state, partner && partner_size ? "fuzz" : "fuzz alone");
#ifdef FRAIL
    if (FRAIL || data[0] == 'k')
        abort();
#endif
    return change(state, data, size, out);
}
#endif

#ifdef CONSTANT
size_t afl_custom_fuzz(State *state, uint8_t *data, size_t size, uint8_t **out, uint8_t *partner,
                       size_t partner_size, size_t capacity) {
    *out = memset(state->out, 0xff, 4);
    return 4;
}
#endif

#ifdef HAVOC
size_t afl_custom_havoc_mutation(State *state, uint8_t *data, size_t size, uint8_t **out,
                                 size_t capacity) {
    return change(state, data, size, out);
}
#endif

#ifdef POST_PROCESS
/* Drops what starts with "d". */
size_t afl_custom_post_process(State *state, uint8_t *data, size_t size, uint8_t **out) {
    *out = state->out;
    return data[0] == 'd' ? 0 : seal(data, size < MAX_BODY ? size : MAX_BODY, state->out);
}
#endif

#ifdef COMPANIONS
void afl_custom_splice_optout(State *state) {}

unsigned afl_custom_fuzz_count(State *state, const uint8_t *data, size_t size) {
    note(state, "count");
    return 3;
}

uint8_t afl_custom_queue_new_entry(State *state, const char *path, const char *parent) {
    note(state, "new entry");
    return 0;
}

uint8_t afl_custom_queue_get(State *state, const char *path) {
    note(state, access(path, R_OK) == 0 ? "get" : "get without a file");
    return 1;
}

int afl_custom_init_trim(State *state, uint8_t *data, size_t size) {
    state->trimmed = data;
    state->trimmed_size = size;
    return size > 1;
}

size_t afl_custom_trim(State *state, uint8_t **out) {
    *out = state->trimmed;
    return state->trimmed_size / 2;
}

int afl_custom_post_trim(State *state, unsigned char kept) {
    note(state, kept ? "trim kept" : "trim refused");
    return 1;
}
#endif

#ifdef SEND
void afl_custom_fuzz_send(State *state, const uint8_t *data, size_t size) {}
#endif
