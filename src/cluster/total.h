/* The figures of a whole cluster, from those of its hosts. */
#ifndef MIRAGE_CLUSTER_TOTAL_H
#define MIRAGE_CLUSTER_TOTAL_H

#include "cluster/membership.h"

/* The campaign's present build: that of most running workers, or else of the last host to report.
 */
uint64_t total_build(const HostList *hosts);

/* Work is summed. Hosts take in each other's entries, so coverage and the corpus are those of the
 * host that has most edges in the present build. */
Status total_status(const HostList *hosts);

#endif
