#include "runtime/modes/libc_warmup.h"

#include "runtime/base/link.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/system.h"
#include "runtime/libc/lookup.h"

#include <link.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

/* libc keeps no freed block of this size aside, so it goes back to where it came from. */
#define TRACELESS_BLOCK 2048
#define PAST_SIZE_CLASSES (160U << 10)

static bool has_name(const struct dl_phdr_info *image, const Elf64_Dyn *entry, const char *name) {
    uintptr_t names = 0, size = 0;
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    /* The loader has added the bias where it can write. */
    names += names < image->dlpi_addr ? image->dlpi_addr : 0;
    const char *all = address_pointer(names);
    for (size_t at = 0; at < size; at += strlen(all + at) + 1)
        if (strstr(all + at, name))
            return true;
    return false;
}

static int visit_image(struct dl_phdr_info *image, size_t size, void *name) {
    (void)size;
    for (const Elf64_Phdr *part = image->dlpi_phdr; part < image->dlpi_phdr + image->dlpi_phnum;
         part++) {
        const Elf64_Dyn *entries = address_pointer(image->dlpi_addr + part->p_vaddr);
        if (part->p_type == PT_DYNAMIC &&
            (!image->dlpi_name[0] || has_name(image, entries, "__mirage_register")))
            return has_name(image, entries, name);
    }
    return 0;
}

/* Whether the program, or an instrumented library, imports a function with this in its name. */
static bool imports(const char *name) {
    return mirage_lookup_in_libc(name) && dl_iterate_phdr(visit_image, (void *)name);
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

/* A sanitizer's allocator maps, poisons and lists a region for each class of sizes when that is
 * first used. This makes a fork slower, and so is only for a snapshot and the lane that checks it.
 */
static void prepare_size_classes(void) {
    const MirageLane *lane = mirage_link.lane;
    if (lane->kind != MIRAGE_SNAPSHOT && lane != &mirage_link.channel->lanes[MIRAGE_CHECK_LANE])
        return;
    for (size_t size = 1; size <= PAST_SIZE_CLASSES; size += size / 8 + 8) {
        void *volatile block = malloc(size);
        free(block);
    }
}

void mirage_libc_warmup(void) {
    if (mirage_sanitizers_any_heavy())
        prepare_size_classes();
    else if (mirage_lookup_is_interposed("malloc")) /* libc would allocate with that */
        return;
    if (imports("setlocale"))
        load_locale();
    if (imports("localtime") || imports("gmtime") || imports("mktime") || imports("ctime"))
        tzset();
    void *volatile block = malloc(TRACELESS_BLOCK); /* makes the heap */
    free(block);
}
