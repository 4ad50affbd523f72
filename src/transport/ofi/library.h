/* Loading libfabric. That takes some builds 200 ms, so only a job that spans hosts does it. */
#ifndef ANAX_TRANSPORT_OFI_LIBRARY_H
#define ANAX_TRANSPORT_OFI_LIBRARY_H

#include "base/error.h"

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

/* All else is reached through the tables of its objects. */
struct libfabric {
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
    __typeof__(fi_version) *version;
};

/* Filled in once libfabric_offers has succeeded. */
extern struct libfabric libfabric;

/* Gives all that the providers offer for what Anax needs, as a list that lives as long as the
 * process. With `address`, a numeric one, only what can be bound to that; the caller frees those.
 */
anax_status libfabric_offers(const char *address, const char *provider, struct fi_info **offers);

#endif
