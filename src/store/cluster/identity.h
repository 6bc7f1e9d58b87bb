/* Who an output folder is in a cluster, and .mirage/host.json, which holds that. */
#ifndef MIRAGE_STORE_CLUSTER_IDENTITY_H
#define MIRAGE_STORE_CLUSTER_IDENTITY_H

#include "store/store.h"

typedef struct Identity {
    /* Stays with the folder, on whatever machine it is resumed. A copy of it gets another. */
    uint64_t id;
    char name[96]; /* MACHINE:FOLDER, printable */
} Identity;

/* Whether the last cluster that the folder joined is the one at `url`. */
bool identity_has_joined(const Store *store, const char *url);

/* `store` has been claimed, and `url` holds no secret. */
bool identity_join(Store *store, const char *url, Identity *identity, Error *error);

#endif
