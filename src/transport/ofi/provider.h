/* Choosing a provider of libfabric, and one of its NICs. */
#ifndef ANAX_TRANSPORT_OFI_PROVIDER_H
#define ANAX_TRANSPORT_OFI_PROVIDER_H

#include "topo/cpus.h"
#include "transport/ofi/endpoint.h"

struct fi_info;

/* The caller frees the result. */
anax_status provider_choose(const struct endpoint_wishes *wishes, struct fi_info **info);

/* The choice among `offers`, or NULL. `root` is "" except in tests, where it holds a mock sys/. */
const struct fi_info *provider_best_offer(const struct fi_info *offers,
                                          const struct endpoint_wishes *wishes,
                                          const struct cpu_mask *cpus, const char *root);

/* It runs over the kernel's IP sockets, not on a NIC of its own. */
bool provider_uses_sockets(const char *name);

#endif
