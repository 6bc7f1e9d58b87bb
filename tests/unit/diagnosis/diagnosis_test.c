#include "unit.h"

#include "base/text.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/symboliser.h"

#include <signal.h>

/* Each letter is a function; capitals are the target's own, and N never returns. */
static Bug diagnose_stack(const char *letters, unsigned line, int signal, const char *errors) {
    FreshRun run = {.status = RUN_CRASH, .signal = signal, .frame_count = strlen(letters)};
    run.facts = run.frame_count == FRESH_MAX_FRAMES ? MIRAGE_FAULT_OVERFLOWED : 0;
    buffer_assign(&run.errors, text_bytes(errors));
    Stack stack = {0};
    for (const char *letter = letters; *letter; letter++)
        LIST_ADD(&stack, (Call){.function = memory_format("%c", *letter),
                                .file = memory_format("/build-%u/parse.c", line),
                                .line = line,
                                .address = line,
                                .own = *letter < 'a',
                                .never_returns = *letter == 'N'});
    FailureKind kind = classify_run(&run);
    Bug bug = diagnose(&run, &kind, &stack).bug;
    stack_free(&stack);
    buffer_free(&run.errors);
    return bug;
}

TEST(kinds_come_from_the_signal_or_the_text) {
    static const struct {
        int signal;
        const char *errors, *kind;
    } cases[] = {
        {SIGSEGV, "", "segmentation-fault"},
        {SIGSEGV, "a.c:1: f: Assertion `x' failed.\n", "segmentation-fault"},
        {SIGABRT, "", "abort"},
        {SIGABRT, "t: a.c:1: f: Assertion `x' failed.\n", "assertion"},
        {SIGABRT, "SUMMARY: AddressSanitizer: heap-use-after-free a.c:1\n", "heap-use-after-free"},
        {SIGABRT, "SUMMARY: AddressSanitizer: SEGV a.c:1 in f\n", "segmentation-fault"},
        {SIGABRT, "SUMMARY: AddressSanitizer: 7 byte(s) leaked in 1 allocation(s).", "memory-leak"},
        {SIGABRT, "SUMMARY: AddressSanitizer: ../../x\n", "abort"},
        {SIGABRT, "a.c:1:2: runtime error: shift exponent 40\n", "undefined-behavior"},
        {SIGABRT, "ubsan: add-overflow by 0x1234\n", "undefined-behavior"},
        {SIGABRT, "SUMMARY: AddressSanitizer: out-of-memory a.c:1\n", "allocation-size-too-big"},
        {0, "", "exit"},
        {SIGUSR1, "", "crash"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bug bug = diagnose_stack("A", 1, cases[i].signal, cases[i].errors);
        assert_string_equal(bug.kind, cases[i].kind);
    }
}

static bool same_id(Bug a, Bug b) {
    return strcmp(a.id, b.id) == 0;
}

TEST(the_id_is_of_the_top_own_functions) {
    Bug bug = diagnose_stack("xyABCD", 10, SIGSEGV, "");
    assert_string_equal(bug.place, "A at parse.c:10");
    assert_true(same_id(bug, diagnose_stack("zAqBCE", 20, SIGSEGV, "")));
    assert_false(same_id(bug, diagnose_stack("xyABED", 10, SIGSEGV, "")));
    assert_false(same_id(bug, diagnose_stack("xyABCD", 10, SIGFPE, "")));
}

TEST(assertions_differ_by_their_condition) {
    Bug bug = diagnose_stack("A", 1, SIGABRT, "t: a.c:1: A: Assertion `x' failed.\n");
    assert_true(
        same_id(bug, diagnose_stack("A", 2, SIGABRT, "u: a.c:2: A: Assertion `x' failed.\n")));
    assert_false(
        same_id(bug, diagnose_stack("A", 1, SIGABRT, "t: a.c:1: A: Assertion `y' failed.\n")));
}

static bool same_bug(Bug a, Bug b) {
    return bug_fingerprints_match(&a.fingerprint, &b.fingerprint);
}

TEST(checks_accesses_and_exceptions_of_one_line_are_apart) {
    static const char *const texts[] = {
        "a.c:1:2: runtime error: x\nSUMMARY: UndefinedBehaviorSanitizer: invalid-shift-base a.c\n",
        "a.c:1:2: runtime error: x\nSUMMARY: UndefinedBehaviorSanitizer: null-pointer-use a.c\n",
        "\nREAD of size 1\nSUMMARY: AddressSanitizer: heap-buffer-overflow a.c:1\n",
        "\nWRITE of size 1\nSUMMARY: AddressSanitizer: heap-buffer-overflow a.c:1\n",
        "terminate called after throwing an instance of 'A'\n",
        "terminate called after throwing an instance of 'B'\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            assert_int_equal(same_bug(diagnose_stack("A", 1, SIGABRT, texts[i]),
                                      diagnose_stack("A", 1, SIGABRT, texts[j])),
                             i == j);
}

TEST(two_lines_of_one_function_share_a_signature_but_are_two_bugs) {
    Bug first = diagnose_stack("AB", 1, SIGSEGV, ""), second = diagnose_stack("AB", 2, SIGSEGV, "");
    assert_true(same_id(first, second));
    assert_false(same_bug(first, second));
}

TEST(the_callers_of_helpers_that_never_return_are_apart) {
    assert_false(
        same_bug(diagnose_stack("NNNA", 1, SIGABRT, ""), diagnose_stack("NNNB", 1, SIGABRT, "")));
}

TEST(a_recursion_is_one_bug_wherever_it_ends) {
    Bug bugs[4];
    for (size_t turn = 0; turn < COUNT_OF(bugs); turn++) {
        char letters[FRESH_MAX_FRAMES + 1] = {0};
        for (size_t i = 0; i < FRESH_MAX_FRAMES; i++)
            letters[i] = "QRP"[(i + turn) % 3];
        if (turn == 3)
            letters[0] = 'A';
        bugs[turn] = diagnose_stack(letters, 1, SIGSEGV, "");
        assert_true(same_id(bugs[0], bugs[turn]));
    }
}

TEST(variants_are_hidden_in_a_sanitizers_text) {
    Buffer text = {0};
    symboliser_hide_variants(&text,
                             TEXT("in f.mirage.phantom a.c\nin g(int) (.mirage.taint) b.cc\n"));
    assert_true(bytes_equal(buffer_bytes(&text), TEXT("in f a.c\nin g(int) b.cc\n")));
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_come_from_the_signal_or_the_text),
        cmocka_unit_test(the_id_is_of_the_top_own_functions),
        cmocka_unit_test(assertions_differ_by_their_condition),
        cmocka_unit_test(checks_accesses_and_exceptions_of_one_line_are_apart),
        cmocka_unit_test(two_lines_of_one_function_share_a_signature_but_are_two_bugs),
        cmocka_unit_test(the_callers_of_helpers_that_never_return_are_apart),
        cmocka_unit_test(a_recursion_is_one_bug_wherever_it_ends),
        cmocka_unit_test(variants_are_hidden_in_a_sanitizers_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
