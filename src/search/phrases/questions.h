/* Runs inputs that are made to find something out about a target's language. */
#ifndef MIRAGE_SEARCH_PHRASES_QUESTIONS_H
#define MIRAGE_SEARCH_PHRASES_QUESTIONS_H

#include "phrases/edit/phrase_mutator.h"
#include "search/phrases/passage.h"

/* Its user sets the pointers, and frees it. */
typedef struct Questions {
    Runner *runner;
    Language *language;
    Grader *grader;
    Rng *rng;
    Buffer text;
    Lexed lexed;
    LIST(Hit) hits;
} Questions;

void questions_free(Questions *questions);

/* Runs `text` in the place of a passage. One that does not end well counts as rejected. */
Grade questions_grade(Questions *questions, Passage passage, Bytes text);

/* Shows the grader a few texts that are made from a passage, each also with a stray lexeme. */
void questions_teach_grader(Questions *questions, Passage passage, PhraseMutator *mutator);

/* In the rest, the passage must be one that the parser accepts. */

/* Which styles of comment are there? */
void questions_ask_comments(Questions *questions, Passage passage);

/* Which of its words are keywords, so that no name can stand in their place? Its phrases are then
 * taken. */
void questions_pool(Questions *questions, Passage passage);

/* Is one of the target's strings written in its language? If so, its phrases are taken. Runs
 * nothing if it does not look like that. */
void questions_ask_string(Questions *questions, Passage passage, Bytes string);

#endif
