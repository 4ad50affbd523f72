#include "comm/rank_table.h"

#include "base/hash.h"
#include "common/json.h"
#include "common/variables.h"

#include <arpa/inet.h>
#include <string.h>

struct reading {
    uint32_t rank;
    struct rank_table *table;
    json_t *pod_of_server; /* every server's id, with its pod or NO_POD */
    const char *own_server;
    uint32_t highest_rank;
    uint64_t seen[MOST_RANKS / 64];
};

#ifdef ANAX_HAVE_JANSSON
enum { SERVER_ID_BYTES = 64 };

/* Tools write "" for what they do not know. */
static bool has_member(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return member && !json_is_null(member) &&
           (!json_is_string(member) || word_of(json_string_value(member)).length);
}

/* The format has numbers in quotes; bare ones are taken too. */
static anax_status read_number(const json_t *object, const char *key, uint32_t most,
                               uint32_t *number)
{
    const json_t *member = json_object_get(object, key);
    if (!member)
        return REFUSE("\"%s\" is missing", key);
    if (json_is_integer(member) && (uint64_t)json_integer_value(member) <= most)
        *number = (uint32_t)json_integer_value(member);
    else if (!word_to_number(word_of(json_string_value(member)), most, number))
        return REFUSE("\"%s\" must be a whole number from 0 to %u", key, most);
    return ANAX_OK;
}

static anax_status read_list(const json_t *object, const char *key, const json_t **list)
{
    *list = json_object_get(object, key);
    return json_array_size(*list) ? ANAX_OK : REFUSE("\"%s\" must be a list, and not empty", key);
}

static bool parse_address(const json_t *member, CommAddr *address, char text[INET6_ADDRSTRLEN])
{
    word_copy(word_of(json_string_value(member)), text, INET6_ADDRSTRLEN);
    const bool is_v6 = strchr(text, ':');
    *address = (CommAddr){.type = is_v6 ? COMM_ADDR_TYPE_IP_V6 : COMM_ADDR_TYPE_IP_V4};
    return inet_pton(is_v6 ? AF_INET6 : AF_INET, text, address->raws) == 1;
}

static anax_status read_root(const json_t *server, const json_t *device, struct rank_table *table)
{
    static const char *const keys[] = {"host_ip", "server_ip", "server_id"};
    CommAddr address;
    if (has_member(device, "host_port"))
        TRY(read_number(device, "host_port", UINT16_MAX, &table->root_port));
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (parse_address(json_object_get(server, keys[i]), &address, table->root_address))
            return ANAX_OK;
    *table->root_address = '\0';
    return ANAX_OK;
}

static anax_status read_seat(const json_t *device, struct seat *seat)
{
    char text[INET6_ADDRSTRLEN];
    TRY(read_number(device, "device_id", INT32_MAX, &seat->device));
    if (has_member(device, "super_device_id"))
        TRY(read_number(device, "super_device_id", UINT32_MAX, &seat->super_device));
    if (!has_member(device, "device_ip")) {
        seat->address.type = COMM_ADDR_TYPE_ID;
        seat->address.id = seat->device;
    } else if (!parse_address(json_object_get(device, "device_ip"), &seat->address, text)) {
        return REFUSE("\"device_ip\" is \"%s\", but must be an IPv4 or IPv6 address", text);
    }
    return ANAX_OK;
}

static anax_status read_device(struct reading *reading, const json_t *server, const char *id,
                               const json_t *device)
{
    struct rank_table *table = reading->table;
    struct seat seat = {.server = table->servers, .pod = NO_POD};
    uint32_t rank;
    TRY(read_number(device, "rank_id", MOST_RANKS - 1, &rank));
    TRY(read_seat(device, &seat));
    if (reading->seen[rank / 64] >> rank % 64 & 1)
        return REFUSE("rank_id %u is there twice", rank);
    reading->seen[rank / 64] |= UINT64_C(1) << rank % 64;
    reading->highest_rank = MAX(reading->highest_rank, rank);
    table->size++;
    table->digest = hash_word(hash_word(hash_text(table->digest, id), rank), seat.device);
    if (rank == reading->rank) {
        table->seat = seat;
        reading->own_server = id;
    }
    return rank == 0 ? read_root(server, device, table) : ANAX_OK;
}

static anax_status read_server(struct reading *reading, const json_t *server)
{
    const char *id;
    const json_t *devices;
    TRY(json_member_text(server, "server_id", &id));
    if (strlen(id) >= SERVER_ID_BYTES)
        return REFUSE("\"server_id\" may have up to %d bytes", SERVER_ID_BYTES - 1);
    if (json_object_get(reading->pod_of_server, id))
        return REFUSE("server_id \"%s\" is there twice", id);
    if (json_object_set_new(reading->pod_of_server, id, json_integer(NO_POD)) != 0)
        return OUT_OF_MEMORY("the servers");
    TRY(read_list(server, "device", &devices));
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (read_device(reading, server, id, json_array_get(devices, i)) != ANAX_OK)
            return REFUSE("device[%zu]: %s", i, anax_last_error());
    reading->table->servers++;
    return ANAX_OK;
}

static anax_status read_pod(struct reading *reading, const json_t *pod, int number, int *placed)
{
    const json_t *servers;
    const char *id;
    TRY(read_list(pod, "server_list", &servers));
    for (size_t i = 0; i < json_array_size(servers); i++, ++*placed) {
        TRY(json_member_text(json_array_get(servers, i), "server_id", &id));
        json_t *known = json_object_get(reading->pod_of_server, id);
        if (!known || json_integer_value(known) != NO_POD)
            return REFUSE("the server \"%.64s\" is %s", id,
                          known ? "in a super-pod already" : "not in the table's server_list");
        json_integer_set(known, number);
        if (strcmp(id, reading->own_server) == 0)
            reading->table->seat.pod = number;
    }
    return ANAX_OK;
}

static anax_status read_pods(struct reading *reading, const json_t *root)
{
    const json_t *pods = json_object_get(root, "super_pod_list");
    int placed = 0;
    if (has_member(root, "super_pod_list") && !json_is_array(pods))
        return REFUSE("\"super_pod_list\" must be a list");
    for (size_t i = 0; i < json_array_size(pods); i++)
        if (read_pod(reading, json_array_get(pods, i), (int)i, &placed) != ANAX_OK)
            return REFUSE("super_pod_list[%zu]: %s", i, anax_last_error());
    if (placed && placed != reading->table->servers)
        return REFUSE("super_pod_list has %d of the %d servers", placed, reading->table->servers);
    return ANAX_OK;
}

static anax_status check_heading(const json_t *root)
{
    const char *status, *version;
    TRY(json_member_text(root, "status", &status));
    TRY(json_member_text(root, "version", &version));
    if (!word_is(word_of(status), "completed"))
        return REFUSE("\"status\" is \"%.64s\", but a usable table says \"completed\"", status);
    if (!word_is(word_of(version), "1.0") && !word_is(word_of(version), "1.2"))
        return NOT_SUPPORTED("its version is \"%.64s\", but Anax reads 1.0 and 1.2", version);
    return ANAX_OK;
}

static anax_status read_content(const json_t *root, struct reading *reading)
{
    const struct rank_table *table = reading->table;
    const json_t *servers;
    TRY(check_heading(root));
    TRY(read_list(root, "server_list", &servers));
    for (size_t i = 0; i < json_array_size(servers); i++)
        if (read_server(reading, json_array_get(servers, i)) != ANAX_OK)
            return REFUSE("server_list[%zu]: %s", i, anax_last_error());
    uint32_t count = (uint32_t)table->servers;
    if (has_member(root, "server_count"))
        TRY(read_number(root, "server_count", MOST_RANKS, &count));
    if (count != (uint32_t)table->servers)
        return REFUSE("server_count is %u, but server_list has %d", count, table->servers);
    if (reading->highest_rank >= (uint32_t)table->size)
        return REFUSE("it has rank_id %u, but its %d ranks must be numbered from 0 without gaps",
                      reading->highest_rank, table->size);
    if (!reading->own_server)
        return REFUSE("it has the ranks 0 to %d, but no rank %u", table->size - 1, reading->rank);
    return read_pods(reading, root);
}

static anax_status read_table(json_t *root, void *context)
{
    struct reading *reading = context;
    reading->pod_of_server = json_object();
    const anax_status status = read_content(root, reading);
    json_decref(reading->pod_of_server);
    return status;
}
#endif

anax_status rank_table_read(const char *path, uint32_t rank, struct rank_table *table)
{
    struct reading reading = {.rank = rank, .table = table};
    *table = (struct rank_table){0};
    return error_in("the rank table", json_file_read(path, JSON_READER(read_table), &reading));
}
