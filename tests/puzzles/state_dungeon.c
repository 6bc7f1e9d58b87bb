/* A game with two doors. Each key lies far from its door, so the player must walk back, and the
 * structure also holds a clock and a checksum, which are no state. */
#include <stdint.h>
#include <stdlib.h>

#define WIDTH 19

typedef struct Player {
    unsigned turns, log;
    int place;
    unsigned keys;
} Player;

static const char rooms[] = "###################"
                            "#   #     #     #a#"
                            "# # # ### # ### # #"
                            "# #   # #   # #   #"
                            "#A##### ##### #####"
                            "#   #b      #     #"
                            "### ####### # ### #"
                            "#     B   #   #   #"
                            "# ####### ##### ###"
                            "#       #X#       #"
                            "####### ####### # #"
                            "#               # #"
                            "###################";

__attribute__((noinline)) static void walk(Player *player, int step) {
    char tile = rooms[player->place + step];
    player->turns++;
    player->log = player->log * 31 + (unsigned)step;
    if (tile == '#' || ((tile == 'A' || tile == 'B') && !(player->keys >> (tile - 'A') & 1)))
        return;
    player->place += step;
    if (tile == 'a' || tile == 'b')
        player->keys |= 1U << (tile - 'a');
    if (tile == 'X')
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int steps[] = {-WIDTH, WIDTH, -1, 1};
    Player *player = calloc(1, sizeof *player);
    player->place = WIDTH + 1;
    for (size_t i = 0; i < size && data[i] >= 'a' && data[i] <= 'd'; i++)
        walk(player, steps[data[i] - 'a']);
    free(player);
    return 0;
}
