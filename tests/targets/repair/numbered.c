/* Has a hook with a block number in some blocks, as MemLock's builds do. */
#include <stdio.h>

void enter_block(unsigned number);
void note_pair(unsigned first, unsigned second);

#ifdef PAIRS
#define enter_block(number) note_pair(number, first)
#endif

int main(void) {
    int first = getchar();
    enter_block(2);
    enter_block(4);
    if (first == 'a' && getchar() == 'b' && getchar() == 'c') {
        enter_block(5);
        puts("found");
    }
    return 0;
}
