/* Does what its standard input says. */
#include "actions.h"

int main(void) {
    char text[32] = {0};
    fread(text, 1, sizeof text - 1, stdin);
    act(common_actions, text);
    return 0;
}
