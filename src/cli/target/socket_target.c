#include "cli/target/socket_target.h"

#include "containment/endpoint.h"
#include "containment/private_network.h"

#include <string.h>

static bool check_command(const Target *target, Error *error) {
    const char *option = target->listen ? "--listen" : "--connect";
    for (size_t i = 1; i < target->command.count; i++)
        if (strstr(target->command.items[i], "@@"))
            return error_set(error, "%s sends the input through a socket: drop it, or '%.64s'",
                             option, target->command.items[i]);
    return !target->input_file ||
           error_set(error, "%s sends the input through a socket: drop it, or -f", option);
}

static bool use_real_socket(ExecutorOptions *options, Error *error) {
    Surroundings *around = &options->surroundings;
    if (!around->endpoint.role)
        return error_set(error,
                         "--real-socket needs to know the socket: add --listen or --connect");
    if (!private_network_enter(error) && !around->allow_network)
        return error_set(error,
                         "%s. With --allow-network, the target uses this machine's own network",
                         error->message);
    around->endpoint.is_real = around->allow_network = true;
    return true;
}

bool socket_target_settle(ExecutorOptions *options, const Arguments *arguments, Error *error) {
    const Target *target = &arguments->target;
    MirageEndpoint *endpoint = &options->surroundings.endpoint;
    if (!endpoint_parse(target->listen, target->connect, endpoint, error) ||
        (endpoint->role && !check_command(target, error)))
        return false;
    if (endpoint->role)
        options->form = INPUT_MESSAGES;
    bool is_real = arguments->real_socket || (arguments->gdb && endpoint->role);
    return !is_real || use_real_socket(options, error);
}
