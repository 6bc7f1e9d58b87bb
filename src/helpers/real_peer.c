#include "helpers/real_peer.h"

#include "helpers/descendants.h"
#include "helpers/plain_run.h"
#include "helpers/socket_table.h"
#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/server/batch.h"
#include "runtime/server/children.h"
#include "runtime/sockets/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAUSE_MS 1
#define DEBUGGED_PAUSE_MS 10
/* How long a program may be idle, since it may only be asleep. That is longer than the sleeps that
 * the runtime skips. */
#define PATIENCE_MS 2500

typedef struct RealPeer {
    const MirageEndpoint *endpoint;
    pid_t program;
    int ending;
    bool is_over, is_debugged;
    int listeners[2]; /* for a client: in IPv4 and in IPv6, or at the path */
    int socket;
    bool is_stream, is_closed;
    struct sockaddr_storage address; /* the program's */
    socklen_t address_size;
} RealPeer;

static void reap(RealPeer *peer) {
    int ending;
    pid_t ended;
    if (peer->is_debugged) {
        peer->is_over = waitpid(peer->program, NULL, WNOHANG) != 0;
        return;
    }
    while (!peer->is_over && (ended = waitpid(-1, &ending, WNOHANG | __WALL)) != 0) {
        if (ended == peer->program)
            mirage_link.lane->run_process = 0;
        if (ended == peer->program || (ended > 0 && WIFSIGNALED(ending)))
            peer->ending = ending;
        peer->is_over = ended < 0 || WIFSIGNALED(ending);
    }
    /* The fuzzer cannot signal a daemon. */
    if (!peer->is_over && !mirage_link.lane->run_process && mirage_batch_verdict()) {
        peer->ending = SIGKILL;
        peer->is_over = true;
    }
}

static void drop_replies(RealPeer *peer) {
    static char reply[1 << 16];
    if (peer->socket < 0)
        return;
    for (ssize_t size = 1; size > 0 && !peer->is_closed;) {
        struct sockaddr_storage from;
        socklen_t from_size = sizeof from;
        size = recvfrom(peer->socket, reply, sizeof reply, MSG_DONTWAIT, (struct sockaddr *)&from,
                        &from_size);
        peer->is_closed = peer->is_stream && (size == 0 || (size < 0 && errno != EAGAIN));
        if (size >= 0 && !peer->is_stream && peer->endpoint->role == MIRAGE_CONNECTS) {
            peer->address = from;
            peer->address_size = from_size;
        }
    }
}

static bool has_crashed(void) {
    return mirage_link.channel && mirage_link.channel->failure.child_signal;
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns false if the run is over, or if the program stays idle and `is_done` stays false. */
static bool await(RealPeer *peer, bool (*is_done)(RealPeer *peer)) {
    int pause_ms = peer->is_debugged ? DEBUGGED_PAUSE_MS : PAUSE_MS;
    int64_t idle_ms = 0, last_look = now_ms();
    for (; idle_ms < PATIENCE_MS || peer->is_debugged; poll(NULL, 0, pause_ms)) {
        int64_t now = now_ms();
        bool is_idle = descendants_are_idle();
        reap(peer);
        drop_replies(peer);
        if (peer->is_over || (is_idle && has_crashed()))
            return false;
        if (is_idle && is_done(peer))
            return true;
        idle_ms += is_idle ? now - last_look : 0;
        last_look = now;
    }
    return false;
}

static uint16_t port_of(const struct sockaddr_storage *address) {
    return ntohs(((const struct sockaddr_in *)address)->sin_port);
}

static bool has_closed(RealPeer *peer) {
    return peer->is_closed;
}

static bool has_read_all(RealPeer *peer) {
    int unsent = 0;
    bool is_local = peer->endpoint->transport == MIRAGE_UNIX;
    if (peer->socket < 0 || peer->is_closed)
        return true;
    if (is_local || peer->is_stream)
        ioctl(peer->socket, is_local ? SIOCOUTQ : SIOCOUTQNSD, &unsent);
    struct sockaddr_storage own = {0};
    getsockname(peer->socket, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    return !unsent && (is_local || !socket_table_has_unread(
                                       peer->is_stream, port_of(&peer->address), port_of(&own)));
}

static socklen_t local_address(const char *path, struct sockaddr_storage *address) {
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    memcpy(place.sun_path, path, strnlen(path, sizeof place.sun_path - 1));
    if (path[0] == '@')
        place.sun_path[0] = '\0';
    memcpy(address, &place, sizeof place);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
}

static void adopt(RealPeer *peer, int socket, int type) {
    peer->socket = socket;
    peer->is_stream = type != SOCK_DGRAM;
    peer->is_closed = false;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static bool connect_as(RealPeer *peer, int type) {
    int own = socket(peer->address.ss_family, type | SOCK_CLOEXEC, 0);
    if (own < 0)
        return false;
    /* A server can answer a local datagram only if that comes from a name. */
    if (peer->address.ss_family == AF_UNIX && type == SOCK_DGRAM)
        (void)!bind(own, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t));
    if (connect(own, (const struct sockaddr *)&peer->address, peer->address_size) != 0) {
        close(own);
        return false;
    }
    adopt(peer, own, type);
    return true;
}

static bool reach_server(RealPeer *peer) {
    const MirageEndpoint *endpoint = peer->endpoint;
    if (endpoint->transport == MIRAGE_UNIX) {
        peer->address_size = local_address(endpoint->path, &peer->address);
        return connect_as(peer, SOCK_STREAM) || connect_as(peer, SOCK_SEQPACKET) ||
               connect_as(peer, SOCK_DGRAM);
    }
    bool is_tcp = endpoint->transport == MIRAGE_TCP;
    peer->address_size = sizeof peer->address;
    return socket_table_find_server(is_tcp, endpoint->port, &peer->address) &&
           connect_as(peer, is_tcp ? SOCK_STREAM : SOCK_DGRAM);
}

static bool admit_client(RealPeer *peer) {
    for (size_t i = 0; i < 2; i++) {
        if (poll(&(struct pollfd){peer->listeners[i], POLLIN, 0}, 1, 0) <= 0)
            continue;
        peer->address_size = sizeof peer->address;
        if (peer->endpoint->transport == MIRAGE_UDP)
            adopt(peer, fcntl(peer->listeners[i], F_DUPFD_CLOEXEC, 0), SOCK_DGRAM);
        else
            adopt(peer,
                  accept4(peer->listeners[i], (struct sockaddr *)&peer->address,
                          &peer->address_size, SOCK_CLOEXEC),
                  SOCK_STREAM);
        return peer->socket >= 0;
    }
    return false;
}

static int listen_at(const void *address, socklen_t size, int type) {
    int listener = socket(((const struct sockaddr *)address)->sa_family, type | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, address, size) == 0 && (type == SOCK_DGRAM || listen(listener, 1) == 0))
        return listener;
    close(listener);
    return -1;
}

static _Noreturn void give_up(const char *cause) {
    mirage_children_end(true);
    if (mirage_link.channel)
        mirage_batch_retry();
    mirage_die(cause);
}

static void open_listeners(RealPeer *peer) {
    const MirageEndpoint *endpoint = peer->endpoint;
    int type = endpoint->transport == MIRAGE_UDP ? SOCK_DGRAM : SOCK_STREAM;
    struct sockaddr_in old = {AF_INET, htons(endpoint->port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 new = {AF_INET6, htons(endpoint->port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    if (endpoint->transport == MIRAGE_UNIX) {
        socklen_t size = local_address(endpoint->path, &peer->address);
        peer->listeners[0] = listen_at(&peer->address, size, type);
    } else {
        peer->listeners[0] = listen_at(&old, sizeof old, type);
        peer->listeners[1] = listen_at(&new, sizeof new, type);
    }
    if (peer->listeners[0] < 0)
        give_up("Mirage cannot listen where --connect says: that is in use, or not permitted");
}

static void close_socket(int *socket) {
    if (*socket >= 0)
        close(*socket);
    *socket = -1;
}

/* A path, or a port outside a private network, may belong to a server that is in real use. */
static void refuse_stranger(RealPeer *peer) {
    const MirageEndpoint *endpoint = peer->endpoint;
    if (endpoint->transport == MIRAGE_UNIX
            ? reach_server(peer)
            : socket_table_find_server(endpoint->transport == MIRAGE_TCP, endpoint->port,
                                       &peer->address))
        give_up("another program has the socket that --listen names, and would get the messages: "
                "stop that, or give the target another");
}

static void prepare(RealPeer *peer) {
    mirage_children_start();
    if (peer->endpoint->role == MIRAGE_CONNECTS)
        open_listeners(peer);
    else
        refuse_stranger(peer);
}

static bool open_connection(RealPeer *peer) {
    bool listens = peer->endpoint->role == MIRAGE_LISTENS;
    return await(peer, listens ? reach_server : admit_client) && await(peer, has_read_all);
}

static bool send_piece(RealPeer *peer, Input input, MessagePiece piece) {
    bool names_client = !peer->is_stream && peer->endpoint->role == MIRAGE_CONNECTS;
    for (size_t at = piece.start; !peer->is_closed;) {
        ssize_t sent =
            sendto(peer->socket, input.data + at, piece.end - at, MSG_DONTWAIT | MSG_NOSIGNAL,
                   names_client ? (const struct sockaddr *)&peer->address : NULL,
                   names_client ? peer->address_size : 0);
        bool has_failed = sent < 0 && errno != EAGAIN;
        at += sent < 0 ? 0 : (size_t)sent;
        if (!await(peer, has_read_all))
            return false;
        if (at == piece.end || has_failed)
            break;
    }
    return true;
}

static void converse(RealPeer *peer, Input input) {
    bool is_fresh = true;
    for (MessagePiece piece = {0}; mirage_messages_next(input, peer->is_stream, &piece);
         is_fresh = false) {
        if (peer->is_closed && !is_fresh) {
            close_socket(&peer->socket);
            if (!open_connection(peer))
                return;
        }
        if (!send_piece(peer, input, piece))
            return;
        if (peer->is_closed)
            mirage_messages_drop_rest(input, &piece);
    }
    for (size_t i = 0; i < 2 && peer->is_stream; i++)
        close_socket(&peer->listeners[i]);
    if (peer->is_stream)
        shutdown(peer->socket, SHUT_WR);
    await(peer, has_closed);
}

int real_peer_run(char *const *argv, Input input) {
    RealPeer peer = {&mirage_link.channel->endpoint, .listeners = {-1, -1}, .socket = -1};
    prepare(&peer);
    peer.program = plain_run_start(argv);
    if (open_connection(&peer))
        converse(&peer, input);
    else if (!WIFSIGNALED(peer.ending) && peer.socket < 0 && !has_crashed())
        give_up("it does not use that socket: check --listen or --connect");
    reap(&peer);
    mirage_children_end(true);
    mirage_link.lane->run_process = 0;
    close_socket(&peer.socket);
    close_socket(&peer.listeners[0]);
    close_socket(&peer.listeners[1]);
    return peer.ending;
}

void real_peer_debug(const MirageEndpoint *endpoint, char *const *argv, Input input) {
    RealPeer peer = {endpoint, .is_debugged = true, .listeners = {-1, -1}, .socket = -1};
    prepare(&peer);
    if (posix_spawnp(&peer.program, argv[0], NULL, NULL, argv, environ) != 0)
        mirage_die("cannot start gdb, which --gdb needs on the PATH");
    signal(SIGINT, SIG_IGN); /* Ctrl-C is the debugger's */
    if (open_connection(&peer))
        converse(&peer, input);
    waitpid(peer.program, NULL, 0);
    mirage_children_end(true);
}
