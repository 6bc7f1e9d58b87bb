/* Three blocks, which call a hook twice, once and never. */
#include <stdio.h>

void other_tool(unsigned block);

int main(int argc, char **argv) {
    other_tool(1);
    other_tool(2);
    if (argc > 1) {
        other_tool(3);
        puts(argv[1]);
    }
    return 0;
}
