#include "cli/campaign/turn_link.h"

#include <sys/socket.h>

bool turn_link_open(int *suite_end, int *campaign_end, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot start a campaign");
    *suite_end = ends[0];
    *campaign_end = ends[1];
    return true;
}

void turn_link_send(const TurnLink *link, bool last) {
    send(link->socket, &link->news, sizeof link->news, MSG_NOSIGNAL | (last ? 0 : MSG_DONTWAIT));
}

bool turn_link_receive(int suite_end, TurnNews *news) {
    bool any = false;
    while (recv(suite_end, news, sizeof *news, MSG_DONTWAIT) > 0)
        any = true;
    return any;
}

void turn_link_end_turn(int suite_end) {
    shutdown(suite_end, SHUT_WR);
}

bool turn_link_is_over(const TurnLink *link) {
    char byte;
    return link && recv(link->socket, &byte, 1, MSG_DONTWAIT) == 0;
}
