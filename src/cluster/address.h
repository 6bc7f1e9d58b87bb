/* Where a cluster is, and the credentials for it. This module alone sees a URL's secrets. */
#ifndef MIRAGE_CLUSTER_ADDRESS_H
#define MIRAGE_CLUSTER_ADDRESS_H

#include "base/file.h"

#define ADDRESS_MAX_NAME 64U

/* Owns its strings, and those that were not given are NULL. */
typedef struct Address {
    char *shown;      /* the URL without its secrets */
    char *name;       /* of the campaign */
    PathList servers; /* each nats://HOST:PORT */
    bool tls;         /* demanded, whatever the server offers */
    char *user, *password, *token;
    char *creds, *nkey, *authority, *certificate, *key; /* absolute paths */
} Address;

/* Whether a word of the command line is meant as a cluster's URL rather than as a folder. */
bool address_is_url(const char *word);

/* Reads nats://[USER:PASSWORD@|TOKEN@]HOST[:PORT][,HOST[:PORT]]/NAME, or the same with tls://, and
 * the NATS_ variables. The caller frees `address` either way.
 *
 * Overwrites the secrets in `url`, which must be writable as the words of argv are, and removes
 * them from the environment: neither `ps` nor a target is to see them. So it must precede every
 * thread. */
bool address_take(Address *address, const char *url, Error *error);

void address_free(Address *address);

/* Overwrites the credentials of any URL in a message. */
void address_redact(char *message);

#endif
