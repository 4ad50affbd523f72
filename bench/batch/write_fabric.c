/* One libfabric write for each item; see rate.h. The last write carries completion data, which the
 * target answers. FI_PROVIDER chooses the provider, and Anax only introduces the two ranks. */
#include "rate.h"

#include <anax/anax.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FABRIC(call) require_fabric(#call, call)

enum { TIME_LIMIT_SECONDS = 30, GOES_ON = 1, ENDS = 2 };

struct card {
    char name[128];
    uint64_t base, key;
};

static struct {
    struct fid_ep *endpoint;
    struct fid_cq *completions;
    fi_addr_t peer;
    struct card theirs;
    long unfinished; /* writes */
    uint64_t signal; /* the completion data that has come and not been taken */
} net;

static void require_fabric(const char *call, long result)
{
    if (result < 0)
        die(call, fi_strerror((int)-result));
}

static void require_anax(anax_status status)
{
    if (status != ANAX_OK)
        die("Anax", anax_last_error());
}

static void poll_once(void)
{
    struct fi_cq_data_entry entries[64];
    const ssize_t count = fi_cq_read(net.completions, entries, 64);
    if (count != -FI_EAGAIN)
        require_fabric("fi_cq_read", count);
    for (ssize_t i = 0; i < count; i++)
        if (entries[i].flags & FI_REMOTE_CQ_DATA)
            net.signal = entries[i].data;
        else
            net.unfinished--;
}

static uint64_t take_signal(void)
{
    while (!net.signal)
        poll_once();
    const uint64_t signal = net.signal;
    net.signal = 0;
    return signal;
}

static void write_item(const struct workload *workload, size_t item, uint64_t signal)
{
    const void *from = workload->source + item * workload->bytes;
    const uint64_t to = net.theirs.base + workload->places[item], key = net.theirs.key;
    for (;; poll_once()) {
        const ssize_t result =
            signal ? fi_writedata(net.endpoint, from, workload->bytes, NULL, signal, net.peer, to,
                                  key, NULL)
                   : fi_write(net.endpoint, from, workload->bytes, NULL, net.peer, to, key, NULL);
        if (result != -FI_EAGAIN) {
            require_fabric("a write", result);
            net.unfinished++;
            return;
        }
    }
}

static void write_batch(const struct workload *workload)
{
    for (size_t i = 0; i < ITEMS; i++)
        write_item(workload, i, i == ITEMS - 1 ? GOES_ON : 0);
    take_signal();
}

static struct fi_info *find_provider(void)
{
    struct fi_info *hints = fi_allocinfo(), *found;
    if (!hints)
        die("fi_allocinfo", "out of memory");
    hints->caps = FI_RMA;
    hints->addr_format = FI_SOCKADDR_IN;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_RMA_WAW;
    hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->cq_data_size = 4;
    FABRIC(fi_getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &found));
    fi_freeinfo(hints);
    return found;
}

/* What it opens lasts as long as the process. */
static void connect_ranks(anax_comm *comm, void *window, size_t bytes)
{
    struct fi_info *info = find_provider();
    struct fi_cq_attr queue = {.size = (size_t)4 * ITEMS, .format = FI_CQ_FORMAT_DATA};
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_mr *memory;
    FABRIC(fi_fabric(info->fabric_attr, &fabric, NULL));
    FABRIC(fi_domain(fabric, info, &domain, NULL));
    FABRIC(fi_mr_reg(domain, window, bytes, FI_REMOTE_WRITE, 0, 1, 0, &memory, NULL));
    FABRIC(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_MAP}, &addresses, NULL));
    FABRIC(fi_cq_open(domain, &queue, &net.completions, NULL));
    FABRIC(fi_endpoint(domain, info, &net.endpoint, NULL));
    FABRIC(fi_ep_bind(net.endpoint, &net.completions->fid, FI_TRANSMIT | FI_RECV));
    FABRIC(fi_ep_bind(net.endpoint, &addresses->fid, 0));
    FABRIC(fi_enable(net.endpoint));

    struct card cards[2], own = {.key = fi_mr_key(memory)};
    own.base = info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)window : 0;
    FABRIC(fi_getname(&net.endpoint->fid, own.name, &(size_t){sizeof own.name}));
    require_anax(anax_allgather(comm, &own, cards, sizeof own, ANAX_U8, NULL));
    net.theirs = cards[1 - anax_comm_rank(comm)];
    FABRIC(fi_av_insert(addresses, net.theirs.name, 1, &net.peer, 0, NULL));
    fi_freeinfo(info);
}

int main(int argc, char **argv)
{
    struct workload workload;
    anax_comm *comm;
    alarm(TIME_LIMIT_SECONDS); /* the loops here have no deadline of their own */
    workload_create(argc, argv, &workload);
    require_anax(anax_comm_from_env(NULL, &comm));
    unsigned char *window = calloc(1, workload.window_bytes);
    if (!window || anax_comm_size(comm) != 2)
        die("write_fabric", "it needs memory and two ranks");
    connect_ranks(comm, window, workload.window_bytes);

    double rate = 0;
    if (anax_comm_rank(comm) == 0) {
        rate = workload_time(&workload, write_batch);
        write_item(&workload, 0, ENDS);
    } else {
        while (take_signal() == GOES_ON)
            write_item(&workload, 0, GOES_ON);
    }
    while (net.unfinished)
        poll_once();
    require_anax(anax_broadcast(comm, &rate, 1, ANAX_F64, 0, NULL));
    if (anax_comm_rank(comm) == 1)
        workload_report(&workload, window, rate);
    require_anax(anax_comm_destroy(comm));
    free(workload.source);
    free(window);
    return EXIT_SUCCESS;
}
