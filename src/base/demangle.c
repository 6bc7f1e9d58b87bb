#include "base/demangle.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#include <pthread.h>
#include <setjmp.h>
#include <string.h>

/* The demangler recurses, and keeps its tables on the stack. */
#define MAX_SYMBOL 1024U
/* A name grows by references to its own parts, each of which ends with an underscore. One with no
 * more than this many is not worth a thread. */
#define FEW_UNDERSCORES 20U
/* Of processor time, so that a busy machine gives the same names. Real ones take microseconds. */
#define MAX_NANOS (50 * NANOS_PER_MILLI)

typedef struct Expansion {
    const char *symbol;
    uint8_t *text;
    size_t size, limit;
    bool done;
    jmp_buf full;
} Expansion;

/* From libsupc++. A short name can expand to terabytes, which __cxa_demangle would try to hold.
 * This form hands the text over in pieces and allocates nothing, so it can be left at any time. */
int demangle_in_pieces(const char *name, void (*take)(const char *, size_t, void *),
                       void *context) __asm__("__gcclibcxx_demangle_callback");

static void take_piece(const char *piece, size_t size, void *context) {
    Expansion *expansion = context;
    size_t taken = MIN(size, expansion->limit - expansion->size);
    memcpy(expansion->text + expansion->size, piece, taken);
    expansion->size += taken;
    if (taken < size)
        longjmp(expansion->full, 1);
}

static void expand(Expansion *expansion) {
    if (setjmp(expansion->full))
        expansion->done = true;
    else
        expansion->done = demangle_in_pieces(expansion->symbol, take_piece, expansion) == 0;
}

static void *expand_until_cancelled(void *expansion) {
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): it holds nothing */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    expand(expansion);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return NULL;
}

static bool has_time_left(pthread_t thread) {
    clockid_t clock;
    struct timespec used;
    return pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0 &&
           used.tv_sec == 0 && (uint64_t)used.tv_nsec < MAX_NANOS;
}

/* In search of a parameter pack, the demangler walks the whole expansion and hands nothing over. */
static void expand_with_deadline(Expansion *expansion) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, expand_until_cancelled, expansion) != 0)
        return;
    do {
        struct timespec until = clock_timespec(clock_nanos() + MAX_NANOS / 4);
        if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &until) == 0)
            return;
    } while (has_time_left(thread));
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

static size_t count_underscores(const char *symbol) {
    size_t count = 0;
    for (; *symbol; symbol++)
        count += *symbol == '_';
    return count;
}

char *demangle(const char *symbol, size_t limit) {
    Expansion expansion = {.symbol = symbol, .limit = limit};
    if (strncmp(symbol, "_Z", 2) == 0 && strnlen(symbol, MAX_SYMBOL + 1) <= MAX_SYMBOL) {
        expansion.text = memory_new(limit, 1);
        if (count_underscores(symbol) <= FEW_UNDERSCORES)
            expand(&expansion);
        else
            expand_with_deadline(&expansion);
    }
    char *name = text_printable_line(
        expansion.done ? (Bytes){expansion.text, expansion.size}
                       : (Bytes){(const uint8_t *)symbol, strnlen(symbol, limit)});
    free(expansion.text);
    return name;
}
