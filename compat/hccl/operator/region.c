#include "operator/region.h"

#include <anax/anax.h>
#include <hccl/hccl_res.h>
#include <inttypes.h>
#include <stdlib.h>

_Static_assert(REGIONS_PER_CHANNEL * sizeof(struct region_card) <= 8 * KIB, "one post holds them");

struct region {
    struct region *next;
    const struct comm *comm;
    uint32_t handle;
    const char *start;
    struct region_card card;
};

struct regions {
    struct region *newest;
};

static void release_regions(void *data)
{
    struct regions *regions = data;
    for (struct region *region; (region = regions->newest);) {
        regions->newest = region->next;
        handle_close(region->handle);
        free(region);
    }
    free(regions);
}

/* Lending and borrowing work only within an operator. This one involves no other rank. */
static anax_status run_alone(const struct comm *comm,
                             anax_status (*run)(anax_comm *, const void *, anax_stream *),
                             const void *arguments)
{
    const anax_operator op = {.size = sizeof op,
                              .run = run,
                              .arguments = arguments,
                              .signature.name = "registered memory",
                              .order = ANAX_ORDER_STREAM};
    return anax_launch(comm->view.comm, &op, NULL);
}

static anax_status lend(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    struct region *region = (struct region *)arguments;
    (void)comm;
    return anax_lend(region->start, region->card.bytes, &region->card.ref, stream);
}

static anax_status describe(const char *memTag, const CommMem *mem, struct region *region)
{
    NEED(memTag);
    NEED(mem);
    NEED(mem->addr);
    const size_t length = strnlen(memTag, sizeof region->card.tag);
    if (length > HCCL_OP_TAG_LEN_MAX)
        return REFUSE("a tag may have up to %u bytes", HCCL_OP_TAG_LEN_MAX);
    if (mem->type != COMM_MEM_TYPE_DEVICE && mem->type != COMM_MEM_TYPE_HOST)
        return REFUSE("%d is not a type of memory", (int)mem->type);
    if (mem->size == 0)
        return REFUSE("the size is 0");
    region->start = mem->addr;
    region->card.bytes = mem->size;
    region->card.type = mem->type;
    memcpy(region->card.tag, memTag, length);
    TRY(run_alone(region->comm, lend, region));
    if (!region->card.ref.segment)
        return NOT_SUPPORTED("the %" PRIu64 " bytes at %p are not from aclrtMalloc or "
                             "aclrtMallocHost, so no peer could reach them",
                             mem->size, mem->addr);
    return ANAX_OK;
}

static anax_status add_locked(struct comm *comm, const struct region *wanted, uint32_t *handle)
{
    static const struct part part = {sizeof(struct regions), release_regions, 1};
    struct regions *regions;
    TRY(comm_part_locked(comm, &part, (void **)&regions));
    for (const struct region *known = regions->newest; known; known = known->next) {
        if (strcmp(known->card.tag, wanted->card.tag) == 0) {
            if (known->start != wanted->start || known->card.bytes != wanted->card.bytes ||
                known->card.type != wanted->card.type)
                return REFUSE("the tag \"%s\" has another region already", known->card.tag);
            *handle = known->handle;
            return ANAX_OK;
        }
        if (known->start < wanted->start + wanted->card.bytes &&
            wanted->start < known->start + known->card.bytes)
            return REFUSE("it overlaps the region \"%s\"", known->card.tag);
    }
    struct region *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a region");
    *made = *wanted;
    const anax_status status = handle_open(KIND_REGION, made, &made->handle);
    if (status != ANAX_OK) {
        free(made);
        return status;
    }
    made->next = regions->newest;
    regions->newest = made;
    *handle = made->handle;
    return ANAX_OK;
}

HcclResult HcclCommMemReg(HcclComm comm, const char *memTag, const CommMem *mem,
                          HcclMemHandle *memHandle)
{
    struct comm *found;
    struct region wanted;
    uint32_t handle = 0;
    HCCL_TRY(comm_find(comm, &found));
    HCCL_TRY(comm_check_350(found));
    HCCL_TRY(GIVE(memHandle, NULL));
    memset(&wanted, 0, sizeof wanted); /* the card's padding is sent too */
    wanted.comm = found;
    HCCL_TRY(describe(memTag, mem, &wanted));
    pthread_mutex_lock(&found->mutex);
    const anax_status status = add_locked(found, &wanted, &handle);
    pthread_mutex_unlock(&found->mutex);
    *memHandle = handle_as_pointer(handle);
    return HCCL_RESULT(status);
}

static anax_status find_listed(const HcclChannelDesc *description, uint32_t index,
                               const struct region **region)
{
    return HANDLE_FIND(KIND_REGION, ((const HcclMemHandle *)description->memHandles)[index],
                       region);
}

anax_status regions_check(const struct comm *comm, const HcclChannelDesc *description)
{
    const int *host_of_rank;
    int hosts;
    if (description->memHandleNum == 0)
        return ANAX_OK;
    TRY(comm_check_350(comm));
    NEED(description->memHandles);
    if (description->memHandleNum > REGIONS_PER_CHANNEL)
        return NOT_SUPPORTED("memHandleNum is %u, but a channel shows at most %d regions",
                             description->memHandleNum, REGIONS_PER_CHANNEL);
    for (uint32_t i = 0; i < description->memHandleNum; i++) {
        const struct region *region;
        TRY(find_listed(description, i, &region));
        if (region->comm != comm)
            return REFUSE("the region \"%s\" belongs to another communicator", region->card.tag);
    }
    TRY(anax_comm_domains(comm->view.comm, ANAX_LAYER_HOST, &host_of_rank, &hosts));
    if (host_of_rank[description->remoteRank] != host_of_rank[comm->rank])
        return NOT_SUPPORTED("rank %u is on another host, so it cannot reach registered memory; "
                             "copy through HcclGetHcclBuffer",
                             description->remoteRank);
    return ANAX_OK;
}

static anax_status make_room(struct shown *shown, uint32_t count)
{
    shown->cards = calloc(count, sizeof *shown->cards);
    shown->memory = calloc(count, sizeof *shown->memory);
    shown->tags = calloc(count, sizeof *shown->tags);
    return shown->cards && shown->memory && shown->tags ? ANAX_OK : OUT_OF_MEMORY("the regions");
}

anax_status shown_from(const HcclChannelDesc *description, struct shown *shown)
{
    if (description->memHandleNum)
        TRY(make_room(shown, description->memHandleNum));
    for (; shown->count < description->memHandleNum; shown->count++) {
        const struct region *region;
        TRY(find_listed(description, shown->count, &region));
        shown->cards[shown->count] = region->card;
    }
    return ANAX_OK;
}

anax_status shown_check_has(const struct shown *shown, const HcclChannelDesc *description)
{
    for (uint32_t i = 0; i < description->memHandleNum; i++) {
        const struct region *region;
        bool is_shown = false;
        TRY(find_listed(description, i, &region));
        for (uint32_t j = 0; j < shown->count; j++)
            is_shown |= strcmp(shown->cards[j].tag, region->card.tag) == 0;
        if (!is_shown)
            return NOT_SUPPORTED("the channel to rank %u was made without the region \"%s\", and "
                                 "shows no others later",
                                 description->remoteRank, region->card.tag);
    }
    return ANAX_OK;
}

anax_status shown_post(const struct shown *shown, anax_channel *channel, const char *site)
{
    const size_t bytes = shown->count * sizeof *shown->cards;
    return bytes ? anax_post_at(channel, NULL, shown->cards, bytes, NULL, site) : ANAX_OK;
}

struct borrowing {
    int peer;
    uint32_t count;
    struct shown *shown;
};

/* What is borrowed stays mapped as long as the communicator. */
static anax_status borrow(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    const struct borrowing *borrowing = arguments;
    struct shown *shown = borrowing->shown;
    (void)comm;
    for (uint32_t i = 0; i < borrowing->count; i++) {
        struct region_card *card = &shown->cards[i];
        card->tag[HCCL_OP_TAG_LEN_MAX] = '\0';
        shown->tags[i] = card->tag;
        shown->memory[i] = (CommMem){(CommMemType)card->type, NULL, card->bytes};
        TRY(anax_borrow(borrowing->peer, card->ref, card->bytes, &shown->memory[i].addr, stream));
    }
    shown->count = borrowing->count;
    return ANAX_OK;
}

anax_status shown_take(const struct comm *comm, anax_channel *channel, uint32_t count,
                       struct shown *shown, const char *site)
{
    if (count == 0)
        return ANAX_OK;
    TRY(make_room(shown, count));
    TRY(anax_take_at(channel, NULL, shown->cards, count * sizeof *shown->cards, NULL, site));
    return run_alone(comm, borrow, &(struct borrowing){anax_channel_peer(channel), count, shown});
}

bool shown_holds(const struct shown *shown, const void *address, size_t bytes)
{
    for (uint32_t i = 0; i < shown->count; i++) {
        const CommMem *memory = &shown->memory[i];
        const size_t offset = (uintptr_t)address - (uintptr_t)memory->addr;
        if (offset <= memory->size && bytes <= memory->size - offset)
            return true;
    }
    return false;
}

void shown_free(struct shown *shown)
{
    free(shown->cards);
    free(shown->memory);
    free(shown->tags);
}
