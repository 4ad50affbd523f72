/* Making communicators. */
#include "comm/start.h"

#include "base/hash.h"
#include "comm/group.h"
#include "comm/handout.h"
#include "runtime/device.h"

#include <hccl/hccl_comm.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#define ROOT_MARK "anax-hccl-root 1"
#define NOT_A_MEMBER UINT64_C(0xFFFFFFFF)

/* The start of an HcclRootInfo. The rest is zeros. */
struct root {
    char mark[24];
    uint64_t name;
    anax_id id;
};

_Static_assert(sizeof(struct root) <= sizeof(HcclRootInfo), "root info holds its content");

/* Only with a secret can ranks trust each other across a network. Without one the table's servers
 * are virtual ones on this host, whatever their addresses. */
static anax_status join_by_table(const struct start *start, const anax_config *config,
                                 anax_comm **native)
{
    const struct plan *plan = &start->plan;
    const struct rank_table *table = &start->table;
    const char *secret = getenv("ANAX_SECRET"), *job = getenv("ANAX_JOB");
    if (variable("ANAX_SECRET").length && variable("ANAX_ROOT").length)
        return anax_comm_connect(getenv("ANAX_ROOT"), secret, plan->rank, plan->size, config,
                                 native);
    if (variable("ANAX_SECRET").length && table->servers > 1 && *table->root_address) {
        char root[INET6_ADDRSTRLEN + 16];
        snprintf(root, sizeof root, strchr(table->root_address, ':') ? "[%s]:%u" : "%s:%u",
                 table->root_address,
                 table->root_port ? table->root_port : plan->options.base_port);
        return anax_comm_connect(root, secret, plan->rank, plan->size, config, native);
    }
    const uint64_t key =
        hash_text(hash_text(hash_word(table->digest, plan->options.base_port), plan->options.name),
                  job ? job : "");
    anax_id id;
    TRY(handout(key, plan->rank, plan->size, plan->options.connect_timeout, &id));
    return anax_comm_create(&id, plan->rank, plan->size, config, native);
}

static anax_status start_run(const struct start *start)
{
    const struct plan *plan = &start->plan;
    const anax_config config = options_to_config(&plan->options);
    anax_comm *native;
    TRY(comm_check_name(plan));
    TRY(start->has_table ? join_by_table(start, &config, &native)
                         : anax_comm_create(&start->id, plan->rank, plan->size, &config, &native));
    return comm_adopt(native, plan, start->result);
}

struct runner {
    const struct start *start;
    pthread_t thread;
    bool has_thread;
    struct failure outcome;
};

static void *run_runner(void *argument)
{
    struct runner *runner = argument;
    failure_capture(&runner->outcome, start_run(runner->start));
    if (runner->outcome.status != ANAX_OK && !runner->start->has_table)
        anax_id_cancel(&runner->start->id); /* the others need not wait for it */
    return NULL;
}

anax_status starts_run(const struct start *starts, size_t count)
{
    struct runner *runners = calloc(count + 1, sizeof *runners);
    if (!runners)
        return OUT_OF_MEMORY("the ranks");
    const struct failure *cause = NULL;
    for (size_t i = 0; i < count; i++) {
        struct runner *runner = &runners[i];
        runner->start = &starts[i];
        runner->has_thread = pthread_create(&runner->thread, NULL, run_runner, runner) == 0;
        if (!runner->has_thread)
            failure_capture(&runner->outcome,
                            FAIL(ANAX_ERR_SYSTEM, "could not start a thread for each rank"));
    }
    for (size_t i = 0; i < count; i++) {
        if (runners[i].has_thread)
            pthread_join(runners[i].thread, NULL);
        if (runners[i].outcome.status != ANAX_OK &&
            (!cause || cause->status == ANAX_ERR_PEER || cause->status == ANAX_ERR_ABORTED))
            cause = &runners[i].outcome;
    }
    for (size_t i = 0; cause && i < count; i++) {
        if (runners[i].outcome.status == ANAX_OK)
            comm_destroy(*starts[i].result);
        *starts[i].result = NULL;
    }
    const anax_status status = cause ? failure_raise(cause) : ANAX_OK;
    free(runners);
    return status;
}

static anax_status submit(const struct start *start)
{
    return group_is_open() ? group_add_start(start) : start_run(start);
}

/* A caller without a device gets the one that a launcher would usually give its rank. */
static anax_status seat_on(int device, struct plan *plan)
{
    const struct host *host;
    TRY(host_get(&host));
    if (device == NO_DEVICE)
        device = host->devices ? plan->rank % (int)host->devices : 0;
    TRY(host_check_device(host, device));
    const uint32_t physical = host->physical[device];
    plan->device = device;
    plan->seat = (struct seat){.device = physical,
                               .server = (int32_t)(physical / host->devices_per_server),
                               .pod = NO_POD,
                               .address.type = COMM_ADDR_TYPE_ID};
    plan->seat.address.id = physical;
    return ANAX_OK;
}

static anax_status make_root(HcclRootInfo *rootInfo)
{
    struct options options;
    struct root root = {.mark = ROOT_MARK};
    NEED(rootInfo);
    TRY(options_read(NULL, &options));
    if (getrandom(&root.name, sizeof root.name, 0) != sizeof root.name)
        return FAIL_ERRNO("draw a name");
    TRY(*options.interface ? anax_id_create_on(options.interface, &root.id)
                           : anax_id_create(&root.id));
    memset(rootInfo, 0, sizeof *rootInfo);
    memcpy(rootInfo, &root, sizeof root);
    return ANAX_OK;
}

static anax_status plan_from_root(uint32_t size, const HcclRootInfo *rootInfo, uint32_t rank,
                                  const HcclCommConfig *config, int device, struct start *start)
{
    struct plan *plan = &start->plan;
    struct root root;
    NEED(rootInfo);
    memcpy(&root, rootInfo, sizeof root);
    if (memcmp(root.mark, ROOT_MARK, sizeof ROOT_MARK) != 0)
        return REFUSE("the root info is not from HcclGetRootInfo, or was damaged on its way");
    if (size > MOST_RANKS || rank >= size)
        return REFUSE("the rank is %u of %u, but must be below that, of at most %d", rank, size,
                      MOST_RANKS);
    start->id = root.id;
    plan->rank = (int)rank;
    plan->size = (int)size;
    TRY(options_read(config, &plan->options));
    if (!*plan->options.name)
        snprintf(plan->options.name, sizeof plan->options.name, "hccl_%016" PRIx64, root.name);
    return seat_on(device, plan);
}

static anax_status init_from_root(uint32_t size, const HcclRootInfo *rootInfo, uint32_t rank,
                                  const HcclCommConfig *config, HcclComm *comm)
{
    struct start start = {.result = comm};
    int device;
    NEED(comm);
    TRY(device_current(NO_DEVICE, &device));
    TRY(plan_from_root(size, rootInfo, rank, config, device, &start));
    return submit(&start);
}

static anax_status init_from_table(const char *clusterInfo, uint32_t rank,
                                   const HcclCommConfig *config, HcclComm *comm)
{
    struct start start = {.has_table = true, .result = comm};
    struct plan *plan = &start.plan;
    int device;
    NEED(clusterInfo);
    NEED(comm);
    TRY(device_current(NO_DEVICE, &device));
    TRY(options_read(config, &plan->options));
    TRY(rank_table_read(clusterInfo, rank, &start.table));
    plan->rank = (int)rank;
    plan->size = start.table.size;
    TRY(seat_on(device, plan));
    plan->seat = start.table.seat;
    if (!*plan->options.name)
        snprintf(plan->options.name, sizeof plan->options.name, "hccl_world_group");
    return submit(&start);
}

static anax_status check_devices(uint32_t count, const int32_t *devices)
{
    const struct host *host;
    bool is_listed[MOST_DEVICES] = {false};
    TRY(host_get(&host));
    NEED(devices);
    for (uint32_t i = 0; i < count; i++) {
        TRY(host_check_device(host, devices[i]));
        if (is_listed[devices[i]])
            return REFUSE("device %d is in the list twice", devices[i]);
        is_listed[devices[i]] = true;
    }
    return ANAX_OK;
}

static anax_status init_all(uint32_t count, const int32_t *devices, HcclComm *comms)
{
    HcclRootInfo root;
    NEED(comms);
    if (count == 0)
        return REFUSE("the list of devices is empty");
    TRY(check_devices(count, devices));
    if (group_is_open())
        return NOT_SUPPORTED("a group cannot hold this call");
    struct start *starts = calloc(count, sizeof *starts);
    if (!starts)
        return OUT_OF_MEMORY("the ranks");
    anax_status status = make_root(&root);
    for (uint32_t rank = 0; rank < count && status == ANAX_OK; rank++) {
        starts[rank].result = &comms[rank];
        status = plan_from_root(count, &root, rank, NULL, devices[rank], &starts[rank]);
    }
    if (status == ANAX_OK)
        status = starts_run(starts, count);
    free(starts);
    return status;
}

static anax_status plan_sub(const struct comm *parent, uint32_t count, const uint32_t *rankIds,
                            uint64_t id, uint32_t rank, struct plan *plan)
{
    if (count > (uint32_t)parent->size || rank >= count)
        return REFUSE("subCommRankId is %u of %u ranks, but must be below that, of at most %d",
                      rank, count, parent->size);
    if (rankIds[rank] != (uint32_t)parent->rank)
        return REFUSE("rankIds[%u] is %u, but the caller is rank %d of the parent", rank,
                      rankIds[rank], parent->rank);
    if (parent->is_sub && parent->view.strict)
        return NOT_SUPPORTED("strict mode: a sub-communicator cannot be divided again");
    plan->rank = (int)rank;
    plan->size = (int)count;
    plan->device = parent->view.device;
    plan->seat = parent->layers.seats[parent->rank];
    plan->is_sub = true;
    char *name = plan->options.name;
    if (!*name && snprintf(name, COMM_NAME_MAX_LENGTH, "%s_sub_%" PRIu64, parent->name, id) >=
                      (int)COMM_NAME_MAX_LENGTH)
        return REFUSE("the parent's name is too long to make another from; set hcclCommName");
    return comm_check_name(plan);
}

static anax_status create_sub(const HcclComm *comm, uint32_t count, const uint32_t *rankIds,
                              uint64_t id, uint32_t rank, const HcclCommConfig *config,
                              HcclComm *subComm)
{
    struct comm *parent;
    struct plan plan;
    anax_comm *native;
    NEED(comm);
    TRY(comm_find(*comm, &parent));
    if (!rankIds && id == NOT_A_MEMBER)
        return GIVE(subComm, NULL);
    NEED(rankIds);
    NEED(subComm);
    if (group_is_open())
        return NOT_SUPPORTED("a group cannot hold this call");
    TRY(options_read(config, &plan.options));
    TRY(plan_sub(parent, count, rankIds, id, rank, &plan));
    const anax_config settings = options_to_config(&plan.options);
    TRY(anax_comm_subset(parent->view.comm, (const int *)rankIds, plan.size, &settings, &native));
    return comm_adopt(native, &plan, subComm);
}

HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo)
{
    return HCCL_RESULT(make_root(rootInfo));
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm)
{
    return HCCL_RESULT(init_from_root(nRanks, rootInfo, rank, NULL, comm));
}

HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      const HcclCommConfig *config, HcclComm *comm)
{
    return HCCL_RESULT(init_from_root(nRanks, rootInfo, rank, config, comm));
}

HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms)
{
    return HCCL_RESULT(init_all(ndev, devices, comms));
}

HcclResult HcclCommInitClusterInfo(const char *clusterInfo, uint32_t rank, HcclComm *comm)
{
    return HCCL_RESULT(init_from_table(clusterInfo, rank, NULL, comm));
}

HcclResult HcclCommInitClusterInfoConfig(const char *clusterInfo, uint32_t rank,
                                         HcclCommConfig *config, HcclComm *comm)
{
    return HCCL_RESULT(init_from_table(clusterInfo, rank, config, comm));
}

HcclResult HcclCreateSubCommConfig(HcclComm *comm, uint32_t rankNum, uint32_t *rankIds,
                                   uint64_t subCommId, uint32_t subCommRankId,
                                   HcclCommConfig *config, HcclComm *subComm)
{
    return HCCL_RESULT(
        create_sub(comm, rankNum, rankIds, subCommId, subCommRankId, config, subComm));
}
