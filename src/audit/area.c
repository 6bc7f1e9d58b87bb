#include "audit/area.h"

#include "base/map.h"
#include "elf/references.h"

#include <string.h>

/* Ends the name of the environment variable by which each of these runtimes learns of its map. */
#define RUNTIME_MARK "_SHM_ID"
#define SMALLEST_MAP 65536U
/* An array that starts with so many equal bytes is no structure of the C library's. */
#define BLANK_SAMPLE 256U

uint64_t area_by_name(const Image *image) {
    const Symbol *area = image_symbol(image, "__afl_area_ptr");
    if (!area)
        area = image_symbol(image, "__angora_area_ptr");
    return area ? area->address : 0;
}

bool area_may_have_runtime(const Image *image) {
    return memmem(image->file.data, image->file.size, RUNTIME_MARK, strlen(RUNTIME_MARK));
}

static bool is_blank_array(const Image *image, uint64_t address) {
    Bytes content = image_bytes(image, address);
    return image_maps(image, address, PF_W) &&
           image_maps(image, address + SMALLEST_MAP - 1, PF_W) &&
           (content.size == 0 || (content.size > BLANK_SAMPLE &&
                                  memcmp(content.data, content.data + 1, BLANK_SAMPLE) == 0));
}

/* Until a fuzzer's map is attached, probes count in an array of the runtime's. */
static bool points_to_array(const Image *image, uint64_t address) {
    uint64_t array = 0;
    return address % sizeof array == 0 && image_maps(image, address, PF_W) &&
           !span_holds(image->got, address) && image_pointer(image, address, &array) &&
           is_blank_array(image, array);
}

typedef struct VoteCount {
    Map votes;  /* for each variable */
    Map voters; /* its last one, plus 1 */
    uint64_t winner;
} VoteCount;

static void vote(const Code *code, uint32_t voter, VoteCount *count) {
    const Image *image = code->image;
    const Function *function = &code->functions.items[voter];
    for (size_t i = 0; i < function->instructions.count; i++) {
        uint64_t address = references_operand(image, &function->instructions.items[i]);
        if (span_holds(image->got, address))
            image_pointer(image, address, &address);
        if (!address || !points_to_array(image, address) ||
            map_get(&count->voters, address) == voter + 1)
            continue;
        *map_at(&count->voters, address) = voter + 1;
        uint32_t votes = ++*map_at(&count->votes, address);
        if (votes > map_get(&count->votes, count->winner))
            count->winner = address;
    }
}

/* Of the variables that start so, it is the one that most functions name. */
uint64_t area_by_use(const Code *code) {
    if (!area_may_have_runtime(code->image))
        return 0;
    VoteCount count = {0};
    for (uint32_t i = 0; i < code->functions.count; i++)
        vote(code, i, &count);
    map_free(&count.votes);
    map_free(&count.voters);
    return count.winner;
}
