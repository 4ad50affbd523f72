#include "transport/ofi/endpoint.h"

#ifdef ANAX_HAVE_FABRIC

#include "base/log.h"
#include "boot/token.h"
#include "transport/ofi/library.h"
#include "transport/ofi/provider.h"

#include <pthread.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(sizeof(struct context) >= sizeof(struct fi_context2), "room for the provider");

enum { BASIC_MEMORY_MODES = 1 }; /* FI_MR_BASIC, a name that libfabric 2 deprecates */
enum { RECEIVES = 32, COMPLETIONS = 4096, MOST_POLLED = 16 };

/* Providers send up to the first eagerly. Over sockets a system call costs more than copying the
 * second does; it holds a payload of 64 KiB with its headers. */
#define EAGER_PACKET_BYTES (16 * KIB)
#define SOCKET_PACKET_BYTES (65 * KIB)

struct endpoint {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *peers;
    struct fid_cq *queue;
    struct fid_ep *ep;
    int descriptor;
    int memory_modes;
    bool has_completion_data;
};

const char *endpoint_explain(int error)
{
    return libfabric.strerror(error);
}

static anax_status check(const struct endpoint *endpoint, const char *action, int result)
{
    if (result == 0)
        return ANAX_OK;
    const char *advice = result == -FI_EMFILE   ? "; raise the limit with `ulimit -n`"
                         : result == -FI_ENOMEM ? "; check free memory and `ulimit -l`"
                                                : "";
    return FAIL(result == -FI_ENOMEM ? ANAX_ERR_MEMORY : ANAX_ERR_SYSTEM,
                "libfabric's provider %s could not %s: %s%s",
                endpoint->info->fabric_attr->prov_name, action, endpoint_explain(-result), advice);
}

/* Providers that have no wait objects refuse one at either step. */
static anax_status open_queue(struct endpoint *endpoint, bool may_wait)
{
    struct fi_cq_attr attributes = {
        .size = COMPLETIONS, .format = FI_CQ_FORMAT_DATA, .wait_obj = FI_WAIT_FD};
    if (may_wait && fi_cq_open(endpoint->domain, &attributes, &endpoint->queue, NULL) == 0) {
        if (fi_control(&endpoint->queue->fid, FI_GETWAIT, &endpoint->descriptor) == 0)
            return ANAX_OK;
        fi_close(&endpoint->queue->fid);
    }
    endpoint->queue = NULL;
    endpoint->descriptor = -1;
    attributes.wait_obj = FI_WAIT_NONE;
    return check(endpoint, "open a completion queue",
                 fi_cq_open(endpoint->domain, &attributes, &endpoint->queue, NULL));
}

static anax_status open_objects(struct endpoint *endpoint, const struct network_options *options,
                                struct endpoint_name *name)
{
    struct fi_info *info = endpoint->info;
    struct fi_av_attr peers = {.type = info->domain_attr->av_type};
    size_t name_bytes = sizeof name->bytes;
    TRY(check(endpoint, "open its fabric",
              libfabric.fabric(info->fabric_attr, &endpoint->fabric, NULL)));
    TRY(check(endpoint, "open its NIC",
              fi_domain(endpoint->fabric, info, &endpoint->domain, NULL)));
    TRY(open_queue(endpoint, !options->no_wait_objects));
    TRY(check(endpoint, "open a table of peers",
              fi_av_open(endpoint->domain, &peers, &endpoint->peers, NULL)));
    TRY(check(endpoint, "open an endpoint",
              fi_endpoint(endpoint->domain, info, &endpoint->ep, NULL)));
    TRY(check(endpoint, "bind its peers", fi_ep_bind(endpoint->ep, &endpoint->peers->fid, 0)));
    TRY(check(endpoint, "bind its completion queue",
              fi_ep_bind(endpoint->ep, &endpoint->queue->fid, FI_TRANSMIT | FI_RECV)));
    TRY(check(endpoint, "enable an endpoint", fi_enable(endpoint->ep)));
    memset(name, 0, sizeof *name);
    return check(endpoint, "name an endpoint",
                 fi_getname(&endpoint->ep->fid, name->bytes, &name_bytes));
}

static void describe(const struct endpoint *endpoint, struct endpoint_traits *traits)
{
    const struct fi_info *info = endpoint->info;
    const char *provider = info->fabric_attr->prov_name;
    const bool is_plain_socket = provider_uses_sockets(provider) && !strchr(provider, ';');
    *traits = (struct endpoint_traits){
        .packet_bytes = MIN(is_plain_socket ? SOCKET_PACKET_BYTES : EAGER_PACKET_BYTES,
                            info->ep_attr->max_msg_size),
        .transfer_bytes = info->ep_attr->max_msg_size,
        .inject_bytes = info->tx_attr->inject_size,
        .receives = (int)MIN(info->rx_attr->size, RECEIVES),
        .needs_registration = endpoint->memory_modes & FI_MR_LOCAL,
        .has_completion_data = endpoint->has_completion_data,
    };
    snprintf(traits->provider, sizeof traits->provider, "%s", provider);
    LOG(LOG_INFO, "libfabric %u.%u: provider %s on %s%s%s%s", FI_MAJOR(libfabric.version()),
        FI_MINOR(libfabric.version()), provider,
        info->domain_attr->name ? info->domain_attr->name : "its only NIC",
        traits->needs_registration ? ", registered buffers" : "",
        traits->has_completion_data ? "" : ", no completion data",
        endpoint->descriptor >= 0 ? "" : ", no wait objects");
}

static anax_status open_chosen(struct endpoint *endpoint, const struct endpoint_wishes *wishes,
                               struct endpoint_name *name)
{
    TRY(provider_choose(wishes, &endpoint->info));
    struct fi_domain_attr *domain = endpoint->info->domain_attr;
    endpoint->memory_modes = domain->mr_mode;
    if (wishes->options.strict_registration) {
        endpoint->memory_modes |= FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
        /* A layered provider passes the modes on only under their old, common name. */
        const bool is_layered = strchr(endpoint->info->fabric_attr->prov_name, ';');
        domain->mr_mode =
            is_layered && !domain->mr_mode ? BASIC_MEMORY_MODES : endpoint->memory_modes;
    }
    endpoint->has_completion_data =
        domain->cq_data_size >= sizeof(uint32_t) && !wishes->options.no_completion_data;

    /* Threads that the provider starts must not take the program's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const anax_status status = open_objects(endpoint, &wishes->options, name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

anax_status endpoint_open(const struct endpoint_wishes *wishes, struct endpoint_traits *traits,
                          struct endpoint_name *name, struct endpoint **endpoint)
{
    struct endpoint *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("an endpoint");
    const anax_status status = open_chosen(made, wishes, name);
    if (status != ANAX_OK) {
        endpoint_close(made);
        return status;
    }
    describe(made, traits);
    *endpoint = made;
    return ANAX_OK;
}

#define CLOSE(object) ((object) ? (void)fi_close(&(object)->fid) : (void)0)

void endpoint_stop(struct endpoint *endpoint)
{
    /* With FI_MR_ENDPOINT the manual has the endpoint closed before its memory. A provider that
     * wants the opposite refuses, and endpoint_close tries again. */
    if (endpoint->ep && fi_close(&endpoint->ep->fid) != -FI_EBUSY)
        endpoint->ep = NULL;
}

void endpoint_close(struct endpoint *endpoint)
{
    endpoint_stop(endpoint);
    CLOSE(endpoint->peers);
    CLOSE(endpoint->queue);
    CLOSE(endpoint->domain);
    CLOSE(endpoint->fabric);
    if (endpoint->info)
        libfabric.freeinfo(endpoint->info);
    free(endpoint);
}

anax_status endpoint_add_peer(struct endpoint *endpoint, const struct endpoint_name *name,
                              uint64_t *peer)
{
    const int added = fi_av_insert(endpoint->peers, name->bytes, 1, peer, 0, NULL);
    return check(endpoint, "use a peer's address", added == 1 ? 0 : added ? added : -FI_EINVAL);
}

static int register_under_new_key(struct endpoint *endpoint, void *memory, size_t bytes,
                                  uint64_t access, struct fid_mr **region)
{
    enum { TRIES = 64 }; /* a short key may be taken */
    const size_t key_bytes = MIN(endpoint->info->domain_attr->mr_key_size, sizeof(uint64_t));
    int result = -FI_ENOKEY;
    for (int i = 0; i < TRIES && result == -FI_ENOKEY; i++) {
        uint64_t key = 0;
        if (random_fill(&key, key_bytes) == ANAX_OK)
            result = fi_mr_reg(endpoint->domain, memory, bytes, access, 0, key, 0, region, NULL);
    }
    return result;
}

anax_status endpoint_register(struct endpoint *endpoint, void *memory, size_t bytes,
                              bool is_exposed, struct registration *registration)
{
    const int mode = endpoint->memory_modes;
    const uint64_t access =
        is_exposed ? FI_REMOTE_READ | FI_REMOTE_WRITE : FI_SEND | FI_RECV | FI_READ | FI_WRITE;
    struct fid_mr *region = NULL;
    int result = register_under_new_key(endpoint, memory, bytes, access, &region);
    if (result == 0 && (mode & FI_MR_ENDPOINT)) {
        result = fi_mr_bind(region, &endpoint->ep->fid, 0);
        result = result ? result : fi_mr_enable(region);
        if (result != 0)
            CLOSE(region);
    }
    TRY(check(endpoint, "register memory", result));
    *registration = (struct registration){
        region,
        fi_mr_desc(region),
        {mode & FI_MR_VIRT_ADDR ? (uintptr_t)memory : 0, fi_mr_key(region)},
    };
    return ANAX_OK;
}

void endpoint_deregister(struct registration *registration)
{
    struct fid_mr *region = registration->handle;
    CLOSE(region);
    registration->handle = NULL;
}

static int outcome(ssize_t result)
{
    return result == -FI_EAGAIN ? ENDPOINT_BUSY : (int)-result;
}

int endpoint_receive(struct endpoint *endpoint, const struct transfer *transfer)
{
    return outcome(fi_recv(endpoint->ep, transfer->buffer, transfer->bytes, transfer->descriptor,
                           FI_ADDR_UNSPEC, transfer->context));
}

int endpoint_inject(struct endpoint *endpoint, const struct transfer *transfer)
{
    return outcome(fi_inject(endpoint->ep, transfer->buffer, transfer->bytes, transfer->peer));
}

int endpoint_send(struct endpoint *endpoint, const struct transfer *transfer)
{
    return outcome(fi_send(endpoint->ep, transfer->buffer, transfer->bytes, transfer->descriptor,
                           transfer->peer, transfer->context));
}

int endpoint_read(struct endpoint *endpoint, const struct transfer *transfer)
{
    return outcome(fi_read(endpoint->ep, transfer->buffer, transfer->bytes, transfer->descriptor,
                           transfer->peer, transfer->remote.address, transfer->remote.key,
                           transfer->context));
}

int endpoint_write(struct endpoint *endpoint, const struct transfer *transfer)
{
    void *descriptor = transfer->descriptor;
    const struct iovec local = {transfer->buffer, transfer->bytes};
    const struct fi_rma_iov remote = {transfer->remote.address, transfer->bytes,
                                      transfer->remote.key};
    const struct fi_msg_rma message = {
        &local, &descriptor, 1, transfer->peer, &remote, 1, transfer->context, transfer->data};
    const uint64_t flags = endpoint->has_completion_data ? FI_REMOTE_CQ_DATA | FI_INJECT_COMPLETE
                                                         : FI_DELIVERY_COMPLETE;
    return outcome(fi_writemsg(endpoint->ep, &message, flags | FI_COMPLETION));
}

/* Whether a completion is that of a peer's RMA. Some providers repeat FI_REMOTE_CQ_DATA in that of
 * our own write. */
static bool is_peers(uint64_t flags)
{
    return (flags & (FI_REMOTE_WRITE | FI_REMOTE_READ)) ||
           ((flags & FI_REMOTE_CQ_DATA) && !(flags & FI_WRITE));
}

int endpoint_poll(struct endpoint *endpoint, struct completion *completions, int most)
{
    struct fi_cq_data_entry entries[MOST_POLLED];
    const ssize_t count = fi_cq_read(endpoint->queue, entries, (size_t)MIN(most, MOST_POLLED));
    for (ssize_t i = 0; i < count; i++) {
        const bool has_data = (entries[i].flags & FI_REMOTE_CQ_DATA) && is_peers(entries[i].flags);
        /* Only in this mode does a peer's write use up one of our receives. */
        const bool is_ours = !has_data || (endpoint->info->mode & FI_RX_CQ_DATA);
        completions[i] = (struct completion){is_ours ? entries[i].op_context : NULL, entries[i].len,
                                             has_data, (uint32_t)entries[i].data, 0};
    }
    struct fi_cq_err_entry failed = {0};
    if (count != -FI_EAVAIL || fi_cq_readerr(endpoint->queue, &failed, 0) != 1)
        return (int)MAX(count, 0);
    completions[0] =
        (struct completion){.context = is_peers(failed.flags) ? NULL : failed.op_context,
                            .error = failed.err ? abs(failed.err) : FI_EIO};
    return 1;
}

int endpoint_descriptor(const struct endpoint *endpoint)
{
    return endpoint->descriptor;
}

bool endpoint_may_sleep(struct endpoint *endpoint)
{
    struct fid *queue = &endpoint->queue->fid;
    return fi_trywait(endpoint->fabric, &queue, 1) == FI_SUCCESS;
}

/* In libfabric 1.17's net provider only a blocking read clears the queue's signal. */
void endpoint_reset_descriptor(struct endpoint *endpoint)
{
    struct fi_cq_data_entry none;
    fi_cq_sread(endpoint->queue, &none, 0, NULL, 1);
}

#endif
