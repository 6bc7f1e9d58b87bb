/* What is learnt about a language, and the mutants that are made with it. */
#include "unit.h"

#include "base/text.h"
#include "phrases/edit/phrase_mutator.h"
#include "phrases/edit/writer.h"

#define HIT(counter) ((Hit)(counter) << 8 | 1)

/* Counter 0 is always hit, 1 after the parser, 2 and 3 on any error, and 4 on a syntax error. 5 is
 * a helper of the errors that half of the clean runs use too. */
static const Hit clean[] = {HIT(0), HIT(1)}, helped[] = {HIT(0), HIT(1), HIT(5)},
                 failed[] = {HIT(0), HIT(1), HIT(2), HIT(3), HIT(5)},
                 rejected[] = {HIT(0), HIT(2), HIT(3), HIT(4), HIT(5)};

#define TRACE(hits) ((Trace){hits, COUNT_OF(hits)})

TEST(the_grader_tells_syntax_errors_from_later_ones) {
    const Trace ordinary[] = {TRACE(clean), TRACE(helped), TRACE(failed), TRACE(rejected)};
    Grader grader = {0};
    assert_int_equal(grader_grade(&grader, TRACE(rejected)), GRADE_CLEAN);
    grader_add_model(&grader, TRACE(clean));
    for (unsigned i = 0; i < 5000; i++)
        grader_add_pair(&grader, ordinary[i % 4], i % 21 ? TRACE(rejected) : TRACE(clean));
    grader_decide(&grader);
    assert_int_equal(grader_grade(&grader, TRACE(clean)), GRADE_CLEAN);
    assert_int_equal(grader_grade(&grader, TRACE(helped)), GRADE_CLEAN);
    assert_int_equal(grader_grade(&grader, TRACE(failed)), GRADE_FAILED);
    assert_int_equal(grader_grade(&grader, TRACE(rejected)), GRADE_REJECTED);
    grader_free(&grader);
}

TEST(a_target_that_runs_each_statement_as_it_is_read_is_graded_by_its_errors) {
    const Hit late[] = {HIT(0), HIT(1), HIT(4)};
    Grader grader = {0};
    for (unsigned i = 0; i < 64; i++)
        grader_add_pair(&grader, i % 3 ? TRACE(clean) : TRACE(late), TRACE(late));
    grader_decide(&grader);
    assert_int_equal(grader_grade(&grader, TRACE(clean)), GRADE_CLEAN);
    assert_int_equal(grader_grade(&grader, TRACE(late)), GRADE_REJECTED);
    grader_free(&grader);
}

TEST(a_rejection_is_blamed_on_the_trait_that_is_never_accepted) {
    Odds *odds = odds_new();
    Traits good = {0}, both = {0};
    traits_add(&good, 1);
    traits_add(&both, 1);
    traits_add(&both, 2);
    for (unsigned i = 0; i < 100; i++)
        odds_learn(odds, i % 4 ? &both : &good, i % 4 == 0);
    assert_true(odds_of(odds, &good) > 0.8F && odds_of(odds, &both) < 0.05F);
    odds_free(odds);
}

TEST(a_borrowed_phrase_takes_a_name_of_the_host_at_every_use) {
    Language language = language_new();
    language_add_string(&language, TEXT("print"));
    Rng rng = {1};
    Lexed host = {0};
    language_read(&language, &host, TEXT("mine"));
    PhraseWriter writer = {&language, &host, .rng = &rng};
    unsigned renamed = 0;
    for (unsigned i = 0; i < 100; i++) {
        writer.out.size = 0;
        writer_add_borrowed(&writer, TEXT("x=1;print(x)"), PHRASE_OPERAND, (Bytes){0});
        bool is_renamed = bytes_equal(buffer_bytes(&writer.out), TEXT("mine=1;print(mine)"));
        assert_true(is_renamed || bytes_equal(buffer_bytes(&writer.out), TEXT("x=1;print(x)")));
        renamed += is_renamed;
    }
    assert_in_range(renamed, 50, 99);
    writer_free(&writer);
    lexemes_free(&host);
    language_free(&language);
}

/* Names and whole numbers, with a plus between each two. */
static bool is_sum(const Language *language, Lexed *lexed, Bytes text) {
    language_read(language, lexed, text);
    for (size_t i = 0; i < lexed->lexemes.count; i++) {
        LexemeKind kind = lexed_kind(lexed, i);
        if (i % 2 ? !bytes_equal(lexed_bytes(lexed, i), TEXT("+"))
                  : kind != LEXEME_WORD && kind != LEXEME_NUMBER)
            return false;
    }
    return lexed->lexemes.count % 2;
}

TEST(mutants_come_to_be_accepted) {
    Language language = language_new();
    language_add_string(&language, TEXT("one two three"));
    Rng rng = {1};
    Lexed lexed = {0};
    PhraseMutator *mutator = phrase_mutator_new(&language, &rng);
    phrase_mutator_set_host(mutator, TEXT("a + 1 + b"), GRADE_CLEAN, SIZE_MAX);
    unsigned accepted[2] = {0}; /* of 1,000 before any is graded, and of 1,000 after many */
    for (unsigned i = 0; i < 6000; i++) {
        PhraseRecipe recipe;
        Bytes mutant = phrase_mutator_mutate(mutator, &recipe);
        bool is_accepted = is_sum(&language, &lexed, mutant);
        accepted[i >= 1000] += is_accepted && (i < 1000 || i >= 5000);
        if (i >= 1000)
            phrase_mutator_learn(
                mutator, mutant, &recipe,
                (PhraseOutcome){GRADE_CLEAN, is_accepted ? GRADE_CLEAN : GRADE_REJECTED, 0, 1});
    }
    assert_in_range(accepted[0], 0, 500);
    assert_in_range(accepted[1], 600, 1000);
    phrase_mutator_free(mutator);
    lexemes_free(&lexed);
    language_free(&language);
}

TEST(any_bytes_can_be_mutated_and_learnt_from) {
    Language language = language_new();
    language_add_program(&language, "/proc/self/exe");
    assert_true(vocabulary_has(language.vocabulary, lexemes_hash(TEXT("print"))));
    vocabulary_note_exchange(language.vocabulary, TEXT("b"), false);
    static const char alphabet[] = "ab1 +.,;\n(){}[]()\"'\\#\x80";
    Rng rng = {1};
    Buffer text = {0}, mutant = {0};
    Lexed lexed = {0};
    PhraseMutator *mutator = phrase_mutator_new(&language, &rng);
    for (unsigned round = 0; round < 20000; round++) {
        language.comments = (unsigned)rng_below(&rng, 1U << COMMENT_STYLES);
        buffer_resize(&text, rng_below(&rng, 24));
        for (size_t i = 0; i < text.size; i++)
            text.data[i] = (uint8_t)alphabet[rng_below(&rng, sizeof alphabet - 1)];
        language_read(&language, &lexed, buffer_bytes(&text));
        language_add_text(&language, &lexed);
        phrase_mutator_set_host(mutator, buffer_bytes(&text), round % 3, rng_below(&rng, 32));
        PhraseRecipe recipe;
        buffer_assign(&mutant, phrase_mutator_mutate(mutator, &recipe));
        assert_in_range(recipe.changed.end, recipe.changed.start, mutant.size);
        phrase_mutator_learn(
            mutator, buffer_bytes(&mutant), &recipe,
            (PhraseOutcome){round % 3, round % 7 ? GRADE_CLEAN : GRADE_REJECTED, 1, 1});
    }
    phrase_mutator_free(mutator);
    buffer_free(&text);
    buffer_free(&mutant);
    lexemes_free(&lexed);
    language_free(&language);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_grader_tells_syntax_errors_from_later_ones),
        cmocka_unit_test(a_target_that_runs_each_statement_as_it_is_read_is_graded_by_its_errors),
        cmocka_unit_test(a_rejection_is_blamed_on_the_trait_that_is_never_accepted),
        cmocka_unit_test(a_borrowed_phrase_takes_a_name_of_the_host_at_every_use),
        cmocka_unit_test(mutants_come_to_be_accepted),
        cmocka_unit_test(any_bytes_can_be_mutated_and_learnt_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
