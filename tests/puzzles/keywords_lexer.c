/* A lexer that is two tables, as generators write them: no byte is ever compared. */
#include <stdio.h>
#include <stdlib.h>

enum {
    CLASSES = 16,
    ACCEPT = 15
};

static const unsigned char classes[256] = {
    ['#'] = 1, ['p'] = 2, ['r'] = 3,  ['a'] = 4,  ['g'] = 5,  ['m'] = 6,  [' '] = 7,  ['\t'] = 7,
    ['o'] = 8, ['n'] = 9, ['c'] = 10, ['e'] = 11, ['('] = 12, [')'] = 13, ['\n'] = 14};

/* Accepts "#pragma once()" and a line feed. State 0 is the start, and a move to it an error. */
static const unsigned char moves[ACCEPT][CLASSES] = {
    {[1] = 1},   {[2] = 2, [7] = 1}, {[3] = 3},   {[4] = 4},          {[5] = 5},
    {[6] = 6},   {[4] = 7},          {[7] = 8},   {[7] = 8, [8] = 9}, {[9] = 10},
    {[10] = 11}, {[11] = 12},        {[12] = 13}, {[13] = 14},        {[14] = ACCEPT}};

int main(void) {
    unsigned state = 0;
    for (int c; (c = getchar()) != EOF;) {
        state = moves[state][classes[c]];
        if (state == 0)
            return 1;
        if (state == ACCEPT)
            abort();
    }
    return 0;
}
