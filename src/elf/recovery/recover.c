#include "elf/recovery/recover.h"

#include "elf/recovery/flow.h"
#include "elf/recovery/parts.h"
#include "elf/recovery/returns.h"

static void recover_all(Code *code, const ReferenceList *references) {
    Focus *candidates = memory_new(code->functions.count, sizeof *candidates);
    Map starts = {0};
    for (size_t i = 0; i < code->functions.count; i++) {
        tables_candidates(code->image, &code->functions.items[i], &candidates[i]);
        for (size_t j = 0; j < candidates[i].count; j++)
            *map_at(&starts, candidates[i].items[j].start) = 1;
    }
    for (size_t i = 0; i < code->functions.count; i++) {
        flow_recover(code, references, &candidates[i], &starts, &code->functions.items[i]);
        free(candidates[i].items);
    }
    map_free(&starts);
    free(candidates);
}

Code *recover_code(const Image *image, bool (*unwanted)(const char *name), Error *error) {
    Code *code = memory_new(1, sizeof *code);
    code->image = image;
    instruction_decoder(&code->decoder);
    if (!parts_find(code, unwanted, error)) {
        code_free(code);
        return NULL;
    }
    ReferenceList references = {0};
    references_find(code, &references);
    parts_join_cold(code, &references);
    returns_find(code);
    recover_all(code, &references);
    free(references.items);
    return code;
}
