/* A maze whose walls end the run. The position is in two local variables. */
#include <stdint.h>
#include <stdlib.h>

static const char maze[][32] = {
    "###############################", "#S#     #       #     #       #",
    "# # ### # ##### # ### # ##### #", "#   #   #     #   # #   #   # #",
    "##### ####### ##### ##### # # #", "#   #   #   # #         # # # #",
    "# # ### # # # # ####### # # # #", "# #     # #   # #     #   #   #",
    "# ####### ##### # ### #########", "#       #   #   # # #   #     #",
    "####### ### # ### # ### # ### #", "#     #   # #   #   # #   #   #",
    "# ####### # ### ### # ##### ###", "#           #       #        E#",
    "###############################",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int x = 1, y = 1;
    for (size_t i = 0; i < size; i++) {
        if (data[i] == 'h')
            x--;
        else if (data[i] == 'l')
            x++;
        else if (data[i] == 'k')
            y--;
        else if (data[i] == 'j')
            y++;
        else
            return 0;
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): walls surround it */
        if (maze[y][x] == '#')
            return 0;
        if (maze[y][x] == 'E')
            abort();
    }
    return 0;
}
