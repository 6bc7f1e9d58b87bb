/* Calls a harness's custom mutator and cross-over for the fuzzer. */
#include "runtime/compat/libfuzzer.h"

#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/base/msan.h"
#include "runtime/compat/libfuzzer_mutate.h"
#include "runtime/compat/mutator_pieces.h"

/* A custom mutator makes one small change, so each mutant is changed again, as libFuzzer does. */
#define CHAIN 5U
#define CROSS_OVER_ONE_IN 2U

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
    __attribute__((weak));
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t capacity, unsigned seed)
    __attribute__((weak));

static MirageHarness *tester;
/* On the heap, where a sanitizer sees a write past the capacity. */
static uint8_t *mutant, *offspring;

static unsigned any_seed(void) {
    return (unsigned)mirage_libfuzzer_mutate_random(UINT64_C(1) << 32);
}

/* Returns the new size, or 0 if the mutant is as it was. */
static size_t cross_over(const MirageMutationArea *area, size_t size) {
    Input partner = pieces_at(&area->given, mirage_libfuzzer_mutate_random(area->given.count));
    if (!size || !partner.size)
        return 0;
    unsigned seed = any_seed();
    mirage_msan_unpoison_arguments(7);
    size = LLVMFuzzerCustomCrossOver(mutant, size, partner.data, partner.size, offspring,
                                     area->capacity, seed);
    if (size > area->capacity)
        return 0;
    memcpy(mutant, offspring, size);
    mirage_msan_unpoison(mutant, size);
    return size;
}

static size_t change(const MirageMutationArea *area, size_t size) {
    if (LLVMFuzzerCustomCrossOver && mirage_libfuzzer_mutate_random(CROSS_OVER_ONE_IN) == 0)
        return cross_over(area, size);
    if (!LLVMFuzzerCustomMutator)
        return mirage_libfuzzer_mutate(mutant, size, area->capacity);
    unsigned seed = any_seed();
    mirage_msan_unpoison_arguments(4);
    size = LLVMFuzzerCustomMutator(mutant, size, area->capacity, seed);
    return size <= area->capacity ? size : 0;
}

static uint8_t *new_buffer(size_t size) {
    uint8_t *buffer = malloc(size);
    if (!buffer)
        mirage_die("no memory for the custom mutator's input");
    mirage_msan_unpoison(buffer, size);
    return memset(buffer, 0, size);
}

static void mutate(MirageMutationArea *area) {
    if (!mutant) {
        mutant = new_buffer(area->capacity);
        offspring = new_buffer(area->capacity);
    }
    mirage_libfuzzer_mutate_seed(area->seed, &area->tokens);
    Input input = pieces_at(&area->given, 0);
    size_t size = 0;
    for (uint32_t i = 0; i < area->wanted && pieces_have_room(&area->made); i++) {
        if (i % CHAIN == 0 || !size) {
            size = input.size < area->capacity ? input.size : area->capacity;
            memcpy(mutant, input.data, size);
            mirage_msan_unpoison(mutant, size);
        }
        size = change(area, size);
        if (size)
            pieces_add(&area->made, mutant, size);
    }
}

static int test_or_mutate(const uint8_t *data, size_t size) {
    MirageMutationArea *area = &mirage_link.channel->mutation;
    if (area->task == MIRAGE_TASK_NONE)
        return tester(data, size);
    mutate(area);
    area->task = MIRAGE_TASK_NONE;
    return 0;
}

MirageHarness *mirage_libfuzzer_offer_mutator(MirageHarness *harness) {
    if (!LLVMFuzzerCustomMutator && !LLVMFuzzerCustomCrossOver)
        return harness;
    mirage_link.channel->mutation.abilities = MIRAGE_MUTATES;
    tester = harness;
    return test_or_mutate;
}
