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

/* Shows the grader `text` in the place of a passage, and the same with a stray bracket or operator.
 */
void questions_ask_pair(Questions *questions, Passage passage, Bytes text);

/* In the rest, the passage must be one that the parser accepts. */

/* Which styles of comment are there? */
void questions_ask_comments(Questions *questions, Passage passage);

/* Which of its words are keywords, so that no name can stand in their place? */
void questions_ask_keywords(Questions *questions, Passage passage);

/* Is one of the target's strings written in its language? If so, its phrases are taken. Runs
 * nothing if it does not look like that. */
void questions_ask_string(Questions *questions, Passage passage, Bytes string);

#endif
