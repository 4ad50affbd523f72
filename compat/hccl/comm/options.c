#include "comm/options.h"

#include "common/variables.h"
#include "runtime/device.h"
#include "runtime/notify.h"

#include <arpa/inet.h>
#include <hccl/hccl_comm.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>

enum { MOST_MEGABYTES = 1 << 22, MOST_DETERMINISTIC = 2 };

static _Atomic uint32_t default_deterministic;

static anax_status read_deterministic(uint32_t *level)
{
    static const char *const levels[] = {"false", "true", "strict", NULL};
    *level = atomic_load(&default_deterministic);
    return variable_choice("HCCL_DETERMINISTIC", levels, level);
}

static bool is_usable(const struct ifaddrs *interface)
{
    const int family = interface->ifa_addr ? interface->ifa_addr->sa_family : AF_UNSPEC;
    return (family == AF_INET || family == AF_INET6) && (interface->ifa_flags & IFF_UP);
}

/* The position in `list` of the first item that names the interface, or -1. */
static int position_in(struct word list, bool is_exact, const char *name)
{
    for (int position = 0; list.length; position++) {
        const struct word item = word_split(&list, ',');
        if (item.length && strncmp(name, item.start, item.length) == 0 &&
            (!is_exact || !name[item.length]))
            return position;
    }
    return -1;
}

static bool skip(struct word *word, char first)
{
    const bool is_there = word->length && *word->start == first;
    *word = (struct word){word->start + is_there, word->length - is_there};
    return is_there;
}

/* Lower is better, and -1 rules the interface out. */
static int merit_of(struct word list, const struct ifaddrs *interface)
{
    const bool excludes = skip(&list, '^'), is_exact = skip(&list, '=');
    const int position = position_in(list, is_exact, interface->ifa_name);
    if (!excludes)
        return position;
    if (position >= 0)
        return -1;
    return interface->ifa_flags & IFF_LOOPBACK ? 2 : strncmp(interface->ifa_name, "docker", 6) == 0;
}

static anax_status match_interface(struct word list, char name[INTERFACE_BYTES])
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return FAIL_ERRNO("list the network interfaces");
    int best = -1;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        const int merit = is_usable(each) ? merit_of(list, each) : -1;
        if (merit >= 0 &&
            (best < 0 || merit < best || (merit == best && strcmp(each->ifa_name, name) < 0))) {
            best = merit;
            snprintf(name, INTERFACE_BYTES, "%s", each->ifa_name);
        }
    }
    freeifaddrs(interfaces);
    if (best < 0)
        return REFUSE("HCCL_SOCKET_IFNAME is \"%.*s\", which matches no interface that is up and "
                      "has an address",
                      WORD(list));
    return ANAX_OK;
}

static anax_status read_interface(char interface[INTERFACE_BYTES])
{
    const struct word address = variable("HCCL_IF_IP"), list = variable("HCCL_SOCKET_IFNAME");
    if (!address.length)
        return list.length ? match_interface(list, interface) : ANAX_OK;
    struct in6_addr parsed;
    word_copy(address, interface, INTERFACE_BYTES);
    if (inet_pton(AF_INET, interface, &parsed) != 1 && inet_pton(AF_INET6, interface, &parsed) != 1)
        return REFUSE("HCCL_IF_IP is \"%.*s\", but must be an IPv4 or IPv6 address", WORD(address));
    return ANAX_OK;
}

static anax_status read_variables(struct options *options)
{
    uint32_t deterministic, connect_timeout = 120;
    double exec_timeout = 1836;
    TRY(variable_number("HCCL_BUFFSIZE", 1, MOST_MEGABYTES, &options->buffer_megabytes));
    TRY(variable_number("HCCL_IF_BASE_PORT", 1024, 65520, &options->base_port));
    TRY(variable_seconds("HCCL_EXEC_TIMEOUT", INT32_MAX, &exec_timeout));
    /* Tests want shorter ones than the device allows. */
    TRY(variable_number("HCCL_CONNECT_TIMEOUT", options->strict ? 120 : 1, 7200, &connect_timeout));
    TRY(read_deterministic(&deterministic));
    options->exec_timeout = timeout_of(exec_timeout);
    options->connect_timeout = connect_timeout;
    options->is_deterministic = deterministic > 0;
    TRY(error_in("HCCL_ALGO", algorithms_parse(variable("HCCL_ALGO"), &options->algorithms)));
    return read_interface(options->interface);
}

static anax_status check_config(const HcclCommConfig *config)
{
    if (memcmp(config->reserved, ANAX_HCCL_CONFIG_MARK, sizeof ANAX_HCCL_CONFIG_MARK) != 0)
        return REFUSE("the configuration must start from HcclCommConfigInit of Anax's headers");
    if (config->hcclBufferSize - 1 >= MOST_MEGABYTES && config->hcclBufferSize != ANAX_HCCL_NOT_SET)
        return REFUSE("hcclBufferSize is %u, but must be 1 to %d", config->hcclBufferSize,
                      MOST_MEGABYTES);
    if (config->hcclDeterministic > MOST_DETERMINISTIC &&
        config->hcclDeterministic != ANAX_HCCL_NOT_SET)
        return REFUSE("hcclDeterministic is %u, but must be 0, 1 or 2", config->hcclDeterministic);
    if (config->hcclExecTimeOut < -1)
        return REFUSE("hcclExecTimeOut is %d, but must be seconds", config->hcclExecTimeOut);
    if (!memchr(config->hcclCommName, 0, sizeof config->hcclCommName) ||
        !memchr(config->hcclAlgo, 0, sizeof config->hcclAlgo))
        return REFUSE("hcclCommName or hcclAlgo fills its array, with no NUL at the end");
    return ANAX_OK;
}

static anax_status read_config(const HcclCommConfig *config, struct options *options)
{
    TRY(check_config(config));
    memcpy(options->name, config->hcclCommName, sizeof options->name);
    if (config->hcclBufferSize != ANAX_HCCL_NOT_SET)
        options->buffer_megabytes = config->hcclBufferSize;
    if (config->hcclDeterministic != ANAX_HCCL_NOT_SET)
        options->is_deterministic = config->hcclDeterministic > 0;
    if (config->hcclExecTimeOut >= 0)
        options->exec_timeout = timeout_of(config->hcclExecTimeOut);
    const struct word algorithms = word_of(config->hcclAlgo);
    return algorithms.length
               ? error_in("hcclAlgo", algorithms_parse(algorithms, &options->algorithms))
               : ANAX_OK;
}

anax_status options_read(const HcclCommConfig *config, struct options *options)
{
    const struct host *host;
    TRY(host_get(&host));
    *options =
        (struct options){.buffer_megabytes = 200, .base_port = 60000, .strict = host->strict};
    TRY(read_variables(options));
    return config ? read_config(config, options) : ANAX_OK;
}

anax_config options_to_config(const struct options *options)
{
    anax_config config = ANAX_CONFIG_INIT;
    config.timeout = options->exec_timeout;
    config.start_timeout = options->connect_timeout;
    config.interface = *options->interface ? options->interface : NULL;
    config.flags = options->is_deterministic ? ANAX_DETERMINISTIC : 0;
    return config;
}

uint32_t HcclGetCommConfigCapability(void)
{
    return HCCL_COMM_CONFIG_ALGO + 1;
}

static anax_status check_item(HcclConfig config)
{
    return config == HCCL_DETERMINISTIC ? ANAX_OK : REFUSE("%d is not an HcclConfig", (int)config);
}

HcclResult HcclSetConfig(HcclConfig config, HcclConfigValue configValue)
{
    HCCL_TRY(check_item(config));
    if ((uint32_t)configValue.value > MOST_DETERMINISTIC)
        return HCCL_RESULT(REFUSE("the value is %d, but must be 0, 1 or 2", configValue.value));
    atomic_store(&default_deterministic, (uint32_t)configValue.value);
    return HCCL_SUCCESS;
}

HcclResult HcclGetConfig(HcclConfig config, HcclConfigValue *configValue)
{
    uint32_t level;
    HCCL_TRY(check_item(config));
    HCCL_TRY(read_deterministic(&level));
    return HCCL_RESULT(GIVE(configValue, (HcclConfigValue){(int32_t)level}));
}
