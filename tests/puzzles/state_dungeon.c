/* A game that reads lines. Each key lies far from its door, so the player must walk back, and the
 * structure also holds a clock and a checksum, which are no state. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

int main(void) {
    Player *player = calloc(1, sizeof *player);
    player->place = WIDTH + 1;
    char line[16];
    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "north\n") == 0)
            walk(player, -WIDTH);
        else if (strcmp(line, "south\n") == 0)
            walk(player, WIDTH);
        else if (strcmp(line, "west\n") == 0)
            walk(player, -1);
        else if (strcmp(line, "east\n") == 0)
            walk(player, 1);
        else
            break;
    }
    free(player);
    return 0;
}
