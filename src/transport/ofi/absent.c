/* A build without libfabric. No endpoint opens, so nothing after that is ever called. */
#include "transport/ofi/endpoint.h"

#ifndef ANAX_HAVE_FABRIC

#include "base/error.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

#define UNREACHABLE                                                                                \
    {                                                                                              \
        __builtin_trap();                                                                          \
    }

anax_status endpoint_open(const struct endpoint_wishes *wishes, struct endpoint_traits *traits,
                          struct endpoint_name *name, struct endpoint **endpoint)
{
    return FAIL(ANAX_ERR_UNSUPPORTED, "the job spans hosts, but Anax was built without libfabric; "
                                      "install it (Debian: libfabric-dev) and build again");
}

/* clang-format off */
void endpoint_stop(struct endpoint *endpoint) UNREACHABLE
void endpoint_close(struct endpoint *endpoint) UNREACHABLE
anax_status endpoint_add_peer(struct endpoint *endpoint, const struct endpoint_name *name,
                              uint64_t *peer) UNREACHABLE
anax_status endpoint_register(struct endpoint *endpoint, void *memory, size_t bytes,
                              bool is_exposed, struct registration *registration) UNREACHABLE
void endpoint_deregister(struct registration *registration) UNREACHABLE
int endpoint_receive(struct endpoint *endpoint, const struct transfer *transfer) UNREACHABLE
int endpoint_send(struct endpoint *endpoint, const struct transfer *transfer) UNREACHABLE
int endpoint_read(struct endpoint *endpoint, const struct transfer *transfer) UNREACHABLE
int endpoint_inject(struct endpoint *endpoint, const struct transfer *transfer) UNREACHABLE
int endpoint_write(struct endpoint *endpoint, const struct transfer *transfer) UNREACHABLE
int endpoint_poll(struct endpoint *endpoint, struct completion *completions, int most) UNREACHABLE
int endpoint_descriptor(const struct endpoint *endpoint) UNREACHABLE
bool endpoint_may_sleep(struct endpoint *endpoint) UNREACHABLE
void endpoint_reset_descriptor(struct endpoint *endpoint) UNREACHABLE
const char *endpoint_explain(int error) UNREACHABLE
/* clang-format on */

// NOLINTEND(misc-unused-parameters)

#endif
