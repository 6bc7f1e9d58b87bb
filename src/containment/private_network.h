/* Gives this process, and all that it starts, a network that has nothing but a loopback device. */
#ifndef MIRAGE_CONTAINMENT_PRIVATE_NETWORK_H
#define MIRAGE_CONTAINMENT_PRIVATE_NETWORK_H

#include "base/error.h"

/* The process must have a single thread. Fails if the system refuses namespaces. */
bool private_network_enter(Error *error);

/* The same for a process that has the right already. Only makes system calls. */
bool private_network_unshare(void);

#endif
