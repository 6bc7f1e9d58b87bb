#include "runtime/warm.h"

#include <limits.h>
#include <locale.h>
#include <malloc.h>
#include <time.h>
#include <wchar.h>

/* Smaller blocks come from the heap, whose pages stay from run to run. Larger ones are mapped,
 * which is cheaper for those that are mostly left untouched. */
#define MMAP_THRESHOLD (1 << 20)
/* The heap's reserve saves traps, and hides overruns that would have reached its end. */
#define HEAP_RESERVE (1 << 20)

static void prepare_heap(void) {
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TOP_PAD, HEAP_RESERVE);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    void *volatile block = malloc(HEAP_RESERVE / 2);
    free(block);
}

/* The locale is not chosen, but its files stay mapped for `setlocale` as long as it is not freed.
 */
static void load_locale(void) {
    locale_t locale = newlocale(LC_ALL_MASK, "", (locale_t)0);
    if (!locale)
        return;
    locale_t before = uselocale(locale);
    mbrtowc(NULL, "a", 1, &(mbstate_t){0}); /* loads the converters */
    uselocale(before);
}

void mirage_warm_libc(void) {
    load_locale();
    tzset();
    prepare_heap();
}
